/* How much each row counts. */
#include <math.h>
#include <stdlib.h>

#include "base/status.h"
#include "data/column.h"

#define WEIGHT_RULE "a weight must be a finite number, 0 or more"

static bool is_weight(double weight) {
    return weight >= 0 && isfinite(weight);
}

static pla_status check_weights(const pla_data *data, const double *weights, pla_error *error) {
    bool any = false;
    for (size_t i = 0; i < data->count; i++) {
        if (!is_weight(weights[i]))
            return PLA_FAIL(error, PLA_ERROR_DATA, "%s, row %zu has the weight %g: " WEIGHT_RULE,
                            data->origin, i + 1, weights[i]);
        any |= weights[i] > 0;
    }
    return any ? PLA_OK
               : PLA_FAIL(error, PLA_ERROR_DATA, "%s: all the weights are zero", data->origin);
}

pla_status pla_data_set_weights(pla_data *data, const double *weights, pla_error *error) {
    if (!weights)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "%s: the weights lack values", data->origin);
    PLA_TRY(check_weights(data, weights, error));
    double *kept = malloc(data->inputs.rows * sizeof *kept);
    if (!kept)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t row = 0; row < data->inputs.rows; row++)
        kept[row] = pla_row_weight(data, row); /* for the rows outside this part */
    for (size_t i = 0; i < data->count; i++)
        kept[data->rows[i]] = weights[i];
    free(data->weights);
    data->weights = kept;
    return PLA_OK;
}

static pla_status read_weights(pla_column column, double *weights, pla_error *error) {
    for (size_t i = 0; i < column.data->count; i++) {
        size_t row = column.data->rows[i];
        weights[i] = pla_cell(column, row);
        if (!is_weight(weights[i]))
            return pla_cell_error(column, row, "will not do: " WEIGHT_RULE, error);
    }
    return PLA_OK;
}

pla_status pla_data_weigh_by_column(pla_data *table, pla_error *error) {
    double *weights = calloc(table->count, sizeof *weights);
    if (!weights)
        return PLA_OUT_OF_MEMORY(error);
    pla_status status =
        read_weights((pla_column){table, &table->inputs, table->table.weight}, weights, error);
    if (status == PLA_OK)
        status = pla_data_set_weights(table, weights, error);
    free(weights);
    return status;
}

pla_status pla_data_weighty_rows(const pla_data *data, pla_data **view, pla_error *error) {
    uint32_t *rows;
    size_t count = 0;
    *view = pla_data_view(data, data->count, &rows);
    if (!*view)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < data->count; i++)
        if (pla_row_weight(data, data->rows[i]) > 0)
            rows[count++] = data->rows[i];
    (*view)->count = count;
    return PLA_OK;
}
