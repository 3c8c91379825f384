/* The step that every rule is measured against: backpropagation, on any graph. */
#ifndef PLA_PROBES_REFERENCE_H
#define PLA_PROBES_REFERENCE_H

#include "rules/step.h"

/* It also reports each hidden layer's activity and slope, as series of these names. */
#define PLA_ACTIVITY_SERIES "activity"
#define PLA_SLOPE_SERIES "slope"

/* Writes it for the net and the loss of `step`, as pla_step_write does. PLA_ERROR_OPTION means that
 * no error can go back through this net. */
pla_status pla_write_reference(pla_step *reference, const pla_step *step, pla_error *error);

#endif
