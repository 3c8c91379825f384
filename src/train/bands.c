#include "train/bands.h"

#include <math.h>

#include "data/bands.h"

static double count_steps(const pla_examples *examples) {
    size_t steps = 0;
    for (size_t i = 0; i < examples->count; i++)
        steps += pla_example_length(examples, examples->rows[i]);
    return (double)steps;
}

/* A batch of long rows has fewer of them. If each step has a target, it has as many steps as one
 * drawn from all rows, so that all targets count the same. Otherwise only its memory is bounded. */
static void shrink_batches(pla_bands *bands, size_t batch) {
    bool step_targets = bands->items->examples->step_targets;
    double steps[PLA_MOST_BANDS], usual_steps = 0;
    for (size_t i = 0; i < bands->count; i++) {
        steps[i] = count_steps(bands->items[i].examples);
        usual_steps += steps[i] * (double)batch / (double)bands->rows;
    }
    bands->usual_targets = step_targets ? (size_t)ceil(usual_steps) : batch;
    for (size_t i = 0; i < bands->count; i++) {
        pla_band *band = &bands->items[i];
        double length = fmax(1, steps[i] / (double)band->examples->count);
        double fitting = usual_steps * (step_targets ? 1 : PLA_MOST_PADDING) / length;
        band->batch = (size_t)fmax(1, fmin((double)band->batch, fitting));
    }
}

bool pla_bands_start(pla_bands *bands, pla_examples *examples, size_t batch) {
    pla_arena *memory = &examples->memory;
    size_t count = 0;
    for (const pla_examples *own = examples; own; own = own->next)
        count++;
    *bands = (pla_bands){pla_arena_array(memory, count, sizeof(pla_band)), .usual_targets = 1};
    if (!bands->items)
        return false;
    for (const pla_examples *own = examples; own; own = own->next) {
        pla_band *band = &bands->items[bands->count++];
        band->examples = own;
        pla_example_sources(own, band->sources);
        band->batch = batch < pla_sequence_count(own) ? batch : pla_sequence_count(own);
        band->order = pla_arena_array(memory, own->count, sizeof *band->order);
        if (!band->order)
            return false;
        bands->rows += own->count;
    }
    if (count > 1)
        shrink_batches(bands, batch);
    for (const pla_band *band = bands->items; band < bands->items + count; band++) {
        size_t turns = (pla_sequence_count(band->examples) + band->batch - 1) / band->batch;
        bands->turn_count += turns;
        bands->epoch_steps += turns * band->examples->windows;
    }
    if (count > 1)
        bands->turns = pla_arena_array(memory, bands->turn_count, sizeof *bands->turns);
    return count == 1 || bands->turns;
}

void pla_bands_free(pla_bands *bands) {
    for (size_t i = 0; i < bands->count; i++) {
        pla_runner_free(bands->items[i].plan.runner);
        pla_step_free(&bands->items[i].step);
    }
    *bands = (pla_bands){0};
}

/* Each batch has its turn where its first row is in the data. */
static void list_turns(pla_bands *bands) {
    size_t listed[PLA_MOST_BANDS] = {0};
    for (size_t turn = 0; turn < bands->turn_count; turn++) {
        size_t earliest = SIZE_MAX;
        for (uint32_t i = 0; i < bands->count; i++) {
            const pla_examples *examples = bands->items[i].examples;
            if (listed[i] < pla_sequence_count(examples) &&
                examples->places[listed[i]].row < earliest) {
                earliest = examples->places[listed[i]].row;
                bands->turns[turn] = i;
            }
        }
        listed[bands->turns[turn]] += bands->items[bands->turns[turn]].batch;
    }
}

void pla_bands_order(pla_bands *bands, pla_random *stream) {
    for (pla_band *band = bands->items; band < bands->items + bands->count; band++) {
        size_t rows = pla_sequence_count(band->examples);
        pla_list_sequences(band->examples, band->order);
        if (stream && band->batch < rows) /* one batch sums the same in any order */
            pla_random_shuffle(stream, band->order, rows);
        pla_deal_windows(band->examples, band->batch, band->order);
    }
    if (bands->turns)
        list_turns(bands);
    if (bands->turns && stream)
        pla_random_shuffle(stream, bands->turns, bands->turn_count);
}

void pla_bands_rewind(pla_bands *bands) {
    bands->turn = 0;
    for (size_t i = 0; i < bands->count; i++)
        bands->items[i].done = 0;
}

pla_band *pla_band_due(const pla_bands *bands) {
    size_t turn = bands->turn - (bands->turn == bands->turn_count);
    return bands->items + (bands->turns ? bands->turns[turn] : 0);
}

pla_batch pla_take_batch(pla_bands *bands, size_t *targets) {
    pla_band *band = pla_band_due(bands);
    const pla_examples *examples = band->examples;
    pla_batch batch = pla_batch_at(examples, band->batch, band->done);
    *targets = examples->step_targets ? 0 : batch.rows;
    for (size_t i = 0; examples->step_targets && i < batch.rows; i++)
        *targets += pla_example_length(examples, band->order[band->done + i]);
    band->done += batch.rows;
    bands->turn +=
        band->done == examples->count || band->done % (band->batch * examples->windows) == 0;
    return batch;
}
