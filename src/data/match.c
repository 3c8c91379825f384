/* Finding a model's columns in a data set: by name where both have names, else by position. */
#include "base/status.h"
#include "data/feature.h"

static pla_status match_names(const pla_transform *transform, const pla_data *data, size_t *inputs,
                              pla_column *target, pla_error *error) {
    const pla_table *table = &data->table;
    size_t columns = data->inputs.columns, likely = 0;
    for (size_t i = 0; i < transform->inputs.count; i++) {
        const pla_feature *feature = &transform->inputs.items[i];
        if (feature->kind == PLA_FEATURE_IGNORED)
            continue;
        inputs[i] = pla_table_find(table, columns, feature->name, likely);
        if (inputs[i] == SIZE_MAX)
            return PLA_FAIL(error, PLA_ERROR_DATA,
                            "%s has no column \"%s\", which the model was trained on", data->origin,
                            feature->name);
        likely = inputs[i] + 1;
    }
    size_t found = table->target_chosen
                       ? table->target
                       : pla_table_find(table, columns, transform->targets.items->name, 0);
    *target = (pla_column){data, found == SIZE_MAX ? NULL : &data->inputs, found};
    return PLA_OK;
}

static pla_status refuse_width(const pla_transform *transform, const pla_data *data,
                               pla_error *error) {
    size_t columns = data->inputs.columns - data->table.target_chosen;
    return PLA_FAIL(error, PLA_ERROR_DATA, "%s has %zu column%s%s, but the model takes %zu",
                    data->origin, columns, columns == 1 ? "" : "s",
                    data->table.target_chosen ? " beside the target" : "", transform->inputs.count);
}

static pla_status match_positions(const pla_transform *transform, const pla_data *data,
                                  size_t *inputs, pla_column *target, pla_error *error) {
    size_t count = transform->inputs.count, targets = transform->targets.count;
    bool chosen = data->table.target_chosen;
    /* Between two arrays an extra column is a mistake, not a target. */
    bool among_inputs = (transform->table || pla_is_table(data)) && !data->targets.values &&
                        data->inputs.columns == count + targets && (!chosen || targets == 1);
    if (!among_inputs && (chosen || data->inputs.columns != count))
        return refuse_width(transform, data, error);
    size_t position = chosen ? data->table.target : transform->target_position;
    for (size_t i = 0; i < count; i++)
        inputs[i] = among_inputs && i >= position ? i + targets : i;
    if (among_inputs)
        *target = (pla_column){data, &data->inputs, position};
    else
        *target = (pla_column){data, data->targets.values ? &data->targets : NULL, 0};
    return PLA_OK;
}

pla_status pla_match_columns(const pla_transform *transform, const pla_data *data, size_t *inputs,
                             pla_column *target, pla_error *error) {
    if (transform->header && data->table.header)
        return match_names(transform, data, inputs, target, error);
    return match_positions(transform, data, inputs, target, error);
}
