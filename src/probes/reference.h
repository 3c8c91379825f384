/* The steps that the prober writes for itself, for the net and the loss of a rule's step. Each is
 * written as by pla_step_write. PLA_ERROR_OPTION means that the net has an op without a slope. */
#ifndef PLA_PROBES_REFERENCE_H
#define PLA_PROBES_REFERENCE_H

#include "rules/step.h"

/* Backpropagation, with the layers' values taken where the rule takes them. */
pla_status pla_write_reference(pla_step *reference, const pla_step *step, pla_error *error);

/* A forward pass. For each hidden layer that has an activation, it reports three series:
 * 1 at each real position and 0 after a sequence's end, the activity, and its slope. */
#define PLA_REAL_SERIES "real"
#define PLA_ACTIVITY_SERIES "activity"
#define PLA_SLOPE_SERIES "slope"
pla_status pla_write_census(pla_step *census, const pla_step *step, pla_error *error);

#endif
