/* How much each row counts in training. */
#ifndef PLA_TRAIN_ROW_WEIGHTS_H
#define PLA_TRAIN_ROW_WEIGHTS_H

#include "train/bands.h"

typedef struct {
    const double *class_weights; /* may be NULL */
    bool balanced;
    bool
        to_mean_one; /* so that weighing leaves the learning rate alone; for all the data at once */
} pla_weighing;

/* Gives each band a source, in `memory`, of each example's own weight times that of its class.
 * Raises `*heaviest` to the largest. */
pla_status pla_weigh_rows(pla_bands *bands, pla_weighing weighing, pla_arena *memory,
                          double *heaviest, pla_error *error);

#endif
