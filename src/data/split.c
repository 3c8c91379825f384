/* Holding out rows, the same share of each class; or the end of a text. */
#include <math.h>

#include "base/random.h"
#include "base/status.h"
#include "data/levels.h"
#include "data/twins.h"

/* Rows fall into strata: one for each class, or a single one. Those without a target or a weight
 * are in none, and stay in training. Nor is a row that repeats another: it goes where that goes. */
typedef struct {
    int32_t *of_row; /* [data->count]; -1 for none */
    uint32_t *twins; /* [data->count]: the row that each goes with */
    size_t *quotas;  /* [count]: at first the rows in each, then those to hold out */
    size_t count;
} strata;

static int32_t stratum_of(pla_column target, const pla_levels *classes, size_t row) {
    pla_level level;
    if (pla_row_weight(target.data, row) == 0)
        return -1;
    if (target.data->step_targets)
        return pla_row_length(target.data, row) ? 0 : -1;
    if (classes->count)
        return pla_cell_level(target, row, &level) ? pla_levels_find(classes, level) : -1;
    for (size_t t = 0; t < pla_target_count(target.data); t++)
        if (isnan(pla_cell(pla_target_column(target.data, t), row)))
            return -1;
    return 0;
}

static pla_status find_strata(const pla_data *data, pla_task task, pla_arena *scratch,
                              strata *found, pla_error *error) {
    pla_column target = pla_target_column(data, 0);
    pla_levels classes = {0};
    if (target.array && !data->step_targets) {
        PLA_TRY(pla_resolve_task(data, &task, error));
        if (task == PLA_TASK_CLASSES)
            PLA_TRY(pla_levels_collect(target, PLA_MOST_CLASSES, scratch, &classes, &(size_t){0},
                                       error));
    }
    found->count = classes.count ? classes.count : 1;
    found->of_row = pla_arena_array(scratch, data->count, sizeof *found->of_row);
    found->quotas = pla_arena_array(scratch, found->count, sizeof *found->quotas);
    if (!found->of_row || !found->quotas)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < data->count; i++)
        found->of_row[i] = stratum_of(target, &classes, data->rows[i]);
    found->twins = pla_find_twins(data, found->of_row, scratch);
    if (!found->twins)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < data->count; i++)
        if (found->twins[i] != i)
            found->of_row[i] = -1;
        else if (found->of_row[i] >= 0)
            found->quotas[found->of_row[i]]++;
    return PLA_OK;
}

/* Each stratum's rounding is carried to the next, so that many small classes add up to the share.
 * Every stratum keeps a row for training. */
static void set_quotas(strata *found, double share) {
    double carried = 0;
    for (size_t s = 0; s < found->count; s++) {
        double size = (double)found->quotas[s], due = size * share + carried;
        double rounded = floor(due + 0.5);
        carried = due - rounded;
        found->quotas[s] = (size_t)fmax(0, fmin(rounded, size - 1));
    }
}

/* Sets held[i] for the data set's i-th row, and counts them. */
static pla_status draw(const pla_data *data, pla_task task, double share, uint64_t seed,
                       pla_arena *scratch, bool *held, size_t *held_count, pla_error *error) {
    strata found;
    PLA_TRY(find_strata(data, task, scratch, &found, error));
    uint32_t *order = pla_arena_array(scratch, data->count, sizeof *order);
    if (!order)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < data->count; i++)
        order[i] = (uint32_t)i;
    pla_random stream = pla_random_stream(seed, PLA_RANDOM_SPLIT, 0);
    pla_random_shuffle(&stream, order, data->count);
    set_quotas(&found, data->indivisible ? 0 : share);
    for (size_t i = 0; i < data->count; i++) {
        int32_t stratum = found.of_row[order[i]];
        if (stratum >= 0 && found.quotas[stratum] > 0) {
            found.quotas[stratum]--;
            held[order[i]] = true;
        }
    }
    for (size_t i = 0; i < data->count; i++)
        *held_count += held[i] = held[found.twins[i]];
    return PLA_OK;
}

static pla_status select_rows(const pla_data *data, const bool *held, bool side, size_t count,
                              pla_data **part, pla_error *error) {
    uint32_t *rows;
    *part = pla_data_view(data, count, &rows);
    if (!*part)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < data->count; i++)
        if (held[i] == side)
            *rows++ = data->rows[i];
    return PLA_OK;
}

static pla_status select_characters(const pla_data *text, size_t start, size_t end, pla_data **part,
                                    pla_error *error) {
    PLA_TRY(select_rows(text, &(bool){true}, true, 1, part, error));
    size_t *starts = pla_arena_array(&(*part)->memory, 2, sizeof *starts);
    if (!starts)
        return PLA_OUT_OF_MEMORY(error);
    starts[0] = start;
    starts[1] = end;
    (*part)->starts = starts;
    return PLA_OK;
}

/* Each part needs a character to read, and one to predict. */
static pla_status split_text(const pla_data *text, double share, pla_data **training,
                             pla_data **held_out, pla_error *error) {
    size_t length = pla_row_length(text, 0), held = (size_t)(share * (double)length + 0.5);
    size_t end = text->starts[1], border = held < 2 || length - held < 2 ? end : end - held;
    PLA_TRY(select_characters(text, text->starts[0], border, training, error));
    return border < end ? select_characters(text, border, end, held_out, error) : PLA_OK;
}

static pla_status split(const pla_data *data, pla_task task, double share, uint64_t seed,
                        pla_arena *scratch, pla_data **training, pla_data **held_out,
                        pla_error *error) {
    if (data->form == PLA_FORM_TEXT)
        return split_text(data, share, training, held_out, error);
    size_t count = 0;
    bool *held = pla_arena_array(scratch, data->count, sizeof *held);
    if (!held)
        return PLA_OUT_OF_MEMORY(error);
    PLA_TRY(draw(data, task, share, seed, scratch, held, &count, error));
    PLA_TRY(select_rows(data, held, false, data->count - count, training, error));
    return count ? select_rows(data, held, true, count, held_out, error) : PLA_OK;
}

pla_status pla_data_split(const pla_data *data, pla_task task, double share, uint64_t seed,
                          pla_data **training, pla_data **held_out, pla_error *error) {
    *training = *held_out = NULL;
    if (!(share >= 0 && share < 1))
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "the share to hold out is %g, but must be at least 0 and below 1", share);
    pla_arena scratch = {0};
    pla_status status = split(data, task, share, seed, &scratch, training, held_out, error);
    pla_arena_free(&scratch);
    if (status != PLA_OK) {
        pla_data_free(*training);
        pla_data_free(*held_out);
        *training = *held_out = NULL;
    }
    return status;
}
