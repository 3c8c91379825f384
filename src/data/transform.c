/* What a fitted transform tells about itself. */
#include <stdlib.h>

#include "data/feature.h"

size_t pla_feature_width(const pla_feature *feature) {
    return feature->kind == PLA_FEATURE_NUMBER ? 1U + feature->missing_flag : feature->levels.count;
}

size_t pla_features_width(pla_features features) {
    size_t width = 0;
    for (size_t i = 0; i < features.count; i++)
        width += pla_feature_width(&features.items[i]);
    return width;
}

pla_task pla_transform_task(const pla_transform *transform) {
    return transform->targets.items->kind == PLA_FEATURE_CATEGORY ? PLA_TASK_CLASSES
                                                                  : PLA_TASK_REGRESSION;
}

size_t pla_transform_inputs(const pla_transform *transform) {
    return pla_features_width(transform->inputs);
}

size_t pla_transform_outputs(const pla_transform *transform) {
    return pla_transform_task(transform) == PLA_TASK_CLASSES
               ? transform->targets.items->levels.count
               : transform->targets.count;
}

const char *pla_transform_output_name(const pla_transform *transform, size_t output) {
    if (output >= pla_transform_outputs(transform))
        return NULL;
    return pla_transform_task(transform) == PLA_TASK_CLASSES
               ? transform->targets.items->levels.items[output].text
               : transform->targets.items[output].name;
}

double pla_transform_restore(const pla_transform *transform, size_t output, double value) {
    const pla_feature *target = &transform->targets.items[output];
    return value / target->scale + target->offset;
}

void pla_transform_free(pla_transform *transform) {
    if (transform)
        pla_arena_free(&transform->memory);
    free(transform);
}
