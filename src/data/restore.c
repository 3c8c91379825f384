#include "data/restore.h"

#include <math.h>
#include <stdlib.h>

#include "base/status.h"
#include "data/feature.h"

size_t pla_transform_row_values(const pla_transform *transform) {
    return (size_t)pla_positions(pla_transform_input_shape(transform)) * transform->inputs.count;
}

static double restore(const pla_feature *feature, const float *units) {
    if (feature->kind == PLA_FEATURE_IGNORED)
        return NAN;
    if (feature->kind == PLA_FEATURE_NUMBER) /* a constant column has no scale */
        return feature->offset + (feature->scale > 0 ? *units / feature->scale : 0);
    size_t best = 0;
    for (size_t level = 1; level < feature->levels.count; level++)
        best = units[level] > units[best] ? level : best;
    return (double)best;
}

void pla_restore_row(const pla_transform *transform, const float *units, double *values) {
    pla_features inputs = transform->inputs;
    for (int p = pla_positions(pla_transform_input_shape(transform)); p > 0; p--)
        for (const pla_feature *feature = inputs.items; feature < inputs.items + inputs.count;
             units += pla_feature_width(feature++))
            *values++ = restore(feature, units);
}

static double read_value(const pla_feature *feature, pla_column column, size_t row) {
    int32_t level;
    if (feature->kind == PLA_FEATURE_NUMBER)
        return isnan(pla_cell(column, row)) ? NAN : pla_cell(column, row); /* a word is a NaN too */
    bool known = feature->kind == PLA_FEATURE_CATEGORY &&
                 pla_find_cell_level(&feature->levels, column, row, &level) && level >= 0;
    return known ? (double)level : NAN;
}

pla_status pla_read_values(const pla_transform *transform, const pla_data *data, double *values,
                           pla_error *error) {
    pla_features inputs = transform->inputs;
    size_t count = pla_transform_row_values(transform), *places = calloc(count, sizeof *places);
    if (!places)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        places[i] = i;
    pla_status status = transform->form == PLA_FORM_COLUMNS
                            ? pla_match_inputs(transform, data, places, error)
                            : PLA_OK;
    for (size_t row = 0; status == PLA_OK && row < data->count; row++)
        for (size_t first = 0; first < count; first += inputs.count)
            for (size_t i = 0; i < inputs.count; i++)
                *values++ = read_value(&inputs.items[i],
                                       (pla_column){data, &data->inputs, places[first + i]},
                                       data->rows[row]);
    free(places);
    return status;
}
