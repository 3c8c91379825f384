/* Tells a run that has blown up from one that has met hard rows, and keeps the way back. */
#ifndef PLA_TRAIN_GUARD_H
#define PLA_TRAIN_GUARD_H

#include "model/model.h"

typedef struct {
    pla_model first; /* the model, with a copy of the weights that it came with */
    const pla_examples *examples;
    double yardstick; /* the highest mean loss seen under those weights, and at least 1 */
} pla_guard;

/* False if memory ran out. */
bool pla_guard_start(pla_guard *guard, const pla_model *model, const pla_examples *examples,
                     pla_arena *memory);

/* These return PLA_ERROR_DIVERGED, with no message, for a blow-up. The first judges a mean loss
 * over these rows; the second judges the weights themselves, as no step has tried the last update.
 */
pla_status pla_guard_check_loss(pla_guard *guard, double loss, const uint32_t *rows, size_t count,
                                pla_error *error);
pla_status pla_guard_check_model(pla_guard *guard, const pla_model *model, pla_error *error);

void pla_guard_restore(const pla_guard *guard, pla_model *model);

#endif
