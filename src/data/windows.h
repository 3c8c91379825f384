/* Cutting long sequences into the windows of truncated unrolling. */
#ifndef PLA_DATA_WINDOWS_H
#define PLA_DATA_WINDOWS_H

#include "data/feature.h"

/* A text as examples: parallel streams, each a run of consecutive windows. */
pla_status pla_cut_text(const pla_transform *transform, const pla_data *text,
                        const pla_apply_options *options, pla_examples *examples, pla_error *error);

/* Makes each example, which has targets at each step, `examples->windows` examples of `steps`. */
pla_status pla_cut_windows(pla_examples *examples, size_t steps, pla_error *error);

/* ---- The order of windows ----
 * The sequences go in groups of `batch`, and a group has one batch for each of its windows. So a
 * row of a batch goes on where the same row of the batch before it ended. */

/* `order` [examples->count] starts with each sequence's first window, and gets them all. */
void pla_deal_windows(const pla_examples *examples, size_t batch, uint32_t *order);

typedef struct {
    size_t rows;
    bool carries; /* they are not their sequences' first windows */
} pla_batch;

/* The batch that starts at place `done` of that order. */
pla_batch pla_batch_at(const pla_examples *examples, size_t batch, size_t done);

static inline size_t pla_sequence_count(const pla_examples *examples) {
    return examples->count / examples->windows;
}

/* Those of all bands. */
static inline size_t pla_all_sequences(const pla_examples *examples) {
    size_t count = 0;
    for (; examples; examples = examples->next)
        count += pla_sequence_count(examples);
    return count;
}

/* Writes each sequence's first window to the start of `order`. */
void pla_list_sequences(const pla_examples *examples, uint32_t *order);

#endif
