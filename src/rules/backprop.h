/* The two sweeps that backpropagation shares with the rules that only change its way back. */
#ifndef PLA_RULES_BACKPROP_H
#define PLA_RULES_BACKPROP_H

#include "rules/step.h"

/* Gathers every weight's change. Errors go back through the feedback in use, or else through Wᵀ. */
void pla_backpropagate(pla_step *step);

/* Has errors go back through what `feedback_for` makes of each weight that would carry them. */
void pla_replace_transposes(pla_step *step,
                            pla_tensor feedback_for(pla_step *step, pla_tensor weight));

#endif
