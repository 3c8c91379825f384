#include "data/steps.h"

#include "base/status.h"

pla_data pla_steps_of(const pla_data *data, pla_side side, size_t steps) {
    const pla_array *whole = side == PLA_INPUT_SIDE ? &data->inputs : &data->targets;
    bool unpadded = side == PLA_INPUT_SIDE ? data->unpadded_inputs : data->unpadded_targets;
    pla_array cut = {whole->values, whole->type,
                     unpadded ? data->starts[whole->rows] : whole->rows * steps,
                     whole->columns / steps};
    pla_data view = {.inputs.rows = cut.rows,
                     .label_words = data->label_words,
                     .origin = data->origin,
                     .steps_in_row = steps,
                     .row_starts = unpadded ? data->starts : NULL};
    *(side == PLA_INPUT_SIDE ? &view.inputs : &view.targets) = cut;
    return view;
}

size_t pla_row_of_step(const pla_data *steps, size_t step) {
    size_t row = 0;
    while (pla_first_step(steps, row + 1) <= step)
        row++;
    return row;
}

static size_t sampled_row(const pla_data *data, size_t index, size_t sampled) {
    return data->rows[index * data->count / sampled];
}

pla_status pla_list_steps(const pla_data *data, pla_side side, size_t most_rows, pla_arena *scratch,
                          pla_data *steps, pla_error *error) {
    size_t width = (size_t)pla_positions(data->shape);
    size_t sampled = data->count < most_rows ? data->count : most_rows;
    *steps = pla_steps_of(data, side, width);
    if (steps->inputs.rows > PLA_MOST_ROWS)
        return PLA_FAIL(error, PLA_ERROR_DATA, "%s has over %zu pixels or steps", data->origin,
                        PLA_MOST_ROWS);
    for (size_t i = 0; i < sampled; i++)
        steps->count += pla_row_length(data, sampled_row(data, i, sampled));
    if (steps->count == 0)
        return PLA_FAIL(error, PLA_ERROR_DATA, "%s: all the sequences are empty", data->origin);
    uint32_t *rows = pla_arena_array(scratch, steps->count, sizeof *rows);
    if (!rows)
        return PLA_OUT_OF_MEMORY(error);
    steps->rows = rows;
    for (size_t i = 0; i < sampled; i++) {
        size_t row = sampled_row(data, i, sampled);
        for (size_t step = 0; step < pla_row_length(data, row); step++)
            *rows++ = (uint32_t)(pla_first_step(steps, row) + step);
    }
    return PLA_OK;
}
