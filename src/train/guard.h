/* Tells a run that has blown up from one that has met hard rows. */
#ifndef PLA_TRAIN_GUARD_H
#define PLA_TRAIN_GUARD_H

#include "model/model.h"

typedef struct {
    pla_model first; /* the model, with a copy of the weights that it came with */
    const pla_examples *examples;
    double yardstick; /* the highest mean loss seen under those weights, and at least 1 */
} pla_guard;

/* These return PLA_ERROR_DIVERGED, with no message, for a blow-up. The first judges a mean loss
 * over these rows; the second judges the weights themselves, as no step has tried the last update.
 */
pla_status pla_guard_check_loss(pla_guard *guard, double loss, const uint32_t *rows, size_t count,
                                pla_error *error);
pla_status pla_guard_check_model(pla_guard *guard, const pla_model *model, pla_error *error);

#endif
