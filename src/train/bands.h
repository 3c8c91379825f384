/* A lesson's bands (data/bands.h): the batch of each, and their turns in an epoch. Other data is a
 * single band. */
#ifndef PLA_TRAIN_BANDS_H
#define PLA_TRAIN_BANDS_H

#include "base/random.h"
#include "data/windows.h"
#include "program/runner.h"
#include "rules/step.h"

/* A step as it was planned for one batch. */
typedef struct {
    pla_runner *runner;
    pla_view *carried;  /* see pla_hold_carried_states; one without a name ends them */
    size_t chunk_steps; /* between two looks at the loss */
} pla_step_plan;

typedef struct {
    const pla_examples *examples;
    pla_source sources[PLA_SOURCE_COUNT];
    uint32_t *order; /* [examples->count] */
    size_t batch;
    size_t done; /* of `order`, in this epoch */

    /* Where there are several. The first runs the trainer's own step. */
    pla_step step;
    pla_step_plan plan;
} pla_band;

/* In its turn, a band runs one batch of sequences through all their windows. */
typedef struct {
    pla_band *items;
    size_t count;
    uint32_t *turns; /* [turn_count], where there are several: whose each is */
    size_t turn_count, turn;
    size_t rows, epoch_steps; /* in all of them; a window counts as a row */
    /* Those of a batch drawn from all rows. No step's changes are a mean over fewer, so that a row
     * counts no more for being in a small batch. It is 1 for a single band. */
    size_t usual_targets;
} pla_bands;

/* Lists the bands of `examples`, in their memory, with batches of at most `batch` rows. */
bool pla_bands_start(pla_bands *bands, pla_examples *examples, size_t batch);

/* Their steps and plans. Call it before the examples are freed. */
void pla_bands_free(pla_bands *bands);

/* Shuffles the rows of each band, and the turns; or without a stream, follows the data's order. */
void pla_bands_order(pla_bands *bands, pla_random *stream);

/* To the start of an epoch. */
void pla_bands_rewind(pla_bands *bands);

/* The band of the next step, or after an epoch, of its last. */
pla_band *pla_band_due(const pla_bands *bands);

/* Counts that band's next batch as done, and gives the targets in it. */
pla_batch pla_take_batch(pla_bands *bands, size_t *targets);

#endif
