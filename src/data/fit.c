/* Fitting a transform: deciding what each column is, and learning its levels and scale. */
#include <math.h>
#include <stdlib.h>

#include "base/spelling.h"
#include "base/status.h"
#include "data/feature.h"

/* With fewer different values than these, a column is never taken for an identifier. */
enum { FEWEST_IDENTIFIERS = 20, FEWEST_IDENTIFIER_CLASSES = 100 };

typedef struct {
    const pla_data *data;
    bool unscaled;
    pla_transform *transform;
    pla_arena scratch;
    pla_error *error;
} fitting;

static pla_status make_features(fitting *fit, size_t count, pla_features *features) {
    features->items = pla_arena_array(&fit->transform->memory, count, sizeof *features->items);
    features->count = count;
    return features->items ? PLA_OK : PLA_OUT_OF_MEMORY(fit->error);
}

static pla_status name_feature(fitting *fit, pla_column column, pla_feature *feature) {
    pla_arena *memory = &fit->transform->memory;
    if (pla_is_table(fit->data))
        feature->name =
            pla_arena_print(memory, "%s", pla_table_name(&fit->data->table, column.index));
    else if (column.array->columns == 1)
        feature->name = "target";
    else
        feature->name = pla_arena_print(memory, "target%zu", column.index + 1);
    return feature->name ? PLA_OK : PLA_OUT_OF_MEMORY(fit->error);
}

static pla_status ignore(pla_feature *feature, const char *reason) {
    *feature = (pla_feature){.name = feature->name, .kind = PLA_FEATURE_IGNORED, .reason = reason};
    return PLA_OK;
}

/* ---- Inputs ---- */

static bool names_an_identifier(const char *name) {
    static const char *const names[] = {"id", "index", "row", "#", "column 1", "Unnamed: 0"};
    for (size_t i = 0; i < PLA_COUNT(names); i++)
        if (pla_same_letters(name, names[i]))
            return true;
    const char *end = name + strlen(name);
    return end - name > 3 &&
           (pla_same_letters(end - 3, "_id") || pla_same_letters(end - 3, " id") ||
            strcmp(end - 2, "Id") == 0 || strcmp(end - 2, "ID") == 0);
}

/* In a file sorted by its target, a serial number would give the answer away. */
static bool is_serial_number(pla_column column, const char *name) {
    if (!column.data->table.header || !names_an_identifier(name))
        return false;
    for (size_t row = 1; row < column.array->rows; row++)
        if (!(pla_cell(column, row) >= pla_cell(column, row - 1) + 1))
            return false;
    return column.array->rows >= FEWEST_IDENTIFIERS;
}

static pla_status fit_category(fitting *fit, pla_column column, pla_feature *feature) {
    size_t filled;
    PLA_TRY(pla_levels_collect(column, PLA_MOST_CATEGORIES, &fit->scratch, &feature->levels,
                               &filled, fit->error));
    size_t count = feature->levels.count;
    if (count == 0)
        return ignore(feature, "it is empty");
    if (count > PLA_MOST_CATEGORIES)
        return ignore(feature, "it has too many different values, like an identifier or free text");
    if (count >= FEWEST_IDENTIFIERS && 2 * count > filled)
        return ignore(feature, "most of its values differ, like an identifier or free text");
    feature->kind = PLA_FEATURE_CATEGORY;
    return pla_levels_keep(&feature->levels, &fit->transform->memory, fit->error);
}

static pla_status fit_table_column(fitting *fit, pla_column column, pla_feature *feature) {
    if (column.index == fit->data->table.target)
        return ignore(feature, "it is the target");
    bool numeric;
    PLA_TRY(name_feature(fit, column, feature));
    PLA_TRY(pla_column_is_numeric(column, &numeric, fit->error));
    if (!numeric)
        return fit_category(fit, column, feature);
    return is_serial_number(column, feature->name) ? ignore(feature, "it is a serial number")
                                                   : PLA_OK;
}

static pla_status fit_inputs(fitting *fit) {
    const pla_data *data = fit->data;
    pla_transform *transform = fit->transform;
    pla_features *inputs = &transform->inputs;
    PLA_TRY(make_features(fit, data->inputs.columns, inputs));
    for (size_t c = 0; transform->table && c < inputs->count; c++)
        PLA_TRY(fit_table_column(fit, (pla_column){data, &data->inputs, c}, &inputs->items[c]));
    PLA_TRY(pla_fit_scaling((pla_column){data, &data->inputs, 0}, *inputs,
                            fit->unscaled ? PLA_SCALE_NOTHING : PLA_SCALE_INPUTS, &fit->scratch,
                            fit->error));
    transform->target_position = transform->table ? data->table.target : inputs->count;
    if (transform->table) {
        pla_feature *target = inputs->items + data->table.target;
        memmove(target, target + 1, (--inputs->count - data->table.target) * sizeof *target);
    }
    if (pla_features_width(*inputs) > 0)
        return PLA_OK;
    if (inputs->count == 0)
        return PLA_FAIL(fit->error, PLA_ERROR_DATA,
                        "%s has only one column; separate its cells by commas, semicolons or tabs",
                        data->origin);
    return PLA_FAIL(fit->error, PLA_ERROR_DATA,
                    "%s has no column to learn from: \"%s\" is ignored because %s", data->origin,
                    inputs->items->name, inputs->items->reason);
}

/* ---- Targets ---- */

static pla_status fit_classes(fitting *fit, pla_column column, pla_feature *target) {
    const pla_data *data = fit->data;
    for (size_t i = 0; i < data->count; i++)
        if (isinf(pla_cell(column, data->rows[i])))
            return pla_cell_error(column, data->rows[i], "is infinite", fit->error);
    size_t filled;
    PLA_TRY(pla_levels_collect(column, PLA_MOST_CLASSES, &fit->scratch, &target->levels, &filled,
                               fit->error));
    size_t count = target->levels.count;
    if (count < 2)
        return PLA_FAIL(fit->error, PLA_ERROR_DATA,
                        "%s: the target \"%s\" has %s in the training rows, but needs at least 2",
                        data->origin, target->name, count ? "only 1 class" : "no class");
    if (count > PLA_MOST_CLASSES || (count >= FEWEST_IDENTIFIER_CLASSES && 10 * count > 9 * filled))
        return PLA_FAIL(fit->error, PLA_ERROR_DATA,
                        "%s: the target \"%s\" has too many different values to be classes "
                        "(%zu%s in %zu rows); choose another target, or regression",
                        data->origin, target->name, count,
                        count > PLA_MOST_CLASSES ? " or more" : "", filled);
    target->kind = PLA_FEATURE_CATEGORY;
    return pla_levels_keep(&target->levels, &fit->transform->memory, fit->error);
}

static pla_status fit_targets(fitting *fit, pla_task task) {
    pla_column first = pla_target_column(fit->data);
    pla_features *targets = &fit->transform->targets;
    PLA_TRY(make_features(fit, fit->transform->table ? 1 : first.array->columns, targets));
    for (size_t t = 0; t < targets->count; t++)
        PLA_TRY(name_feature(fit, (pla_column){fit->data, first.array, first.index + t},
                             &targets->items[t]));
    if (task == PLA_TASK_CLASSES)
        return fit_classes(fit, first, targets->items);
    PLA_TRY(pla_fit_scaling(first, *targets, fit->unscaled ? PLA_SCALE_NOTHING : PLA_SCALE_TARGETS,
                            &fit->scratch, fit->error));
    for (size_t t = 0; t < targets->count; t++)
        targets->items[t].missing_flag = false; /* such rows are left out instead */
    return PLA_OK;
}

pla_status pla_transform_fit(const pla_data *training, pla_task task, bool unscaled,
                             pla_transform **transform, pla_error *error) {
    *transform = NULL;
    PLA_TRY(pla_resolve_task(training, &task, error));
    fitting fit = {training, unscaled, calloc(1, sizeof *fit.transform), {0}, error};
    if (!fit.transform)
        return PLA_OUT_OF_MEMORY(error);
    fit.transform->table = pla_is_table(training);
    fit.transform->header = training->table.header;
    pla_status status = fit_inputs(&fit);
    if (status == PLA_OK)
        status = fit_targets(&fit, task);
    pla_arena_free(&fit.scratch);
    if (status == PLA_OK)
        *transform = fit.transform;
    else
        pla_transform_free(fit.transform);
    return status;
}
