/* How much each row counts in training. */
#ifndef PLA_TRAIN_ROW_WEIGHTS_H
#define PLA_TRAIN_ROW_WEIGHTS_H

#include "data/transform.h"

/* Each example's own weight times that of its class, scaled to a mean of 1, so that weighing rows
 * leaves the learning rate alone. `class_weights` may be NULL. The source's memory is the
 * examples'. */
pla_status pla_weigh_rows(pla_examples *examples, const double *class_weights, bool balanced,
                          pla_source *weights, pla_error *error);

#endif
