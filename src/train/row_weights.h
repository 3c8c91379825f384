/* How much each row counts in training. */
#ifndef PLA_TRAIN_ROW_WEIGHTS_H
#define PLA_TRAIN_ROW_WEIGHTS_H

#include "data/transform.h"

typedef struct {
    const double *class_weights; /* may be NULL */
    bool balanced;
    bool
        to_mean_one; /* so that weighing leaves the learning rate alone; for all the data at once */
} pla_weighing;

/* Each example's own weight times that of its class, in the examples' memory. Raises `*heaviest` to
 * the largest. */
pla_status pla_weigh_rows(pla_examples *examples, pla_weighing weighing, pla_source *weights,
                          double *heaviest, pla_error *error);

#endif
