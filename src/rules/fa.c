/* Feedback alignment (Lillicrap, Cownden, Tweed and Akerman, 2016).
 *
 * Backpropagation, with a fixed random matrix B, shaped like Wᵀ, in the place of each Wᵀ:
 *
 *   d[l] = (d[l+1] B[l+1]) * f′(a[l])
 *
 * The forward weights turn towards their B as they learn, so that these errors become useful. */
#include "rules/backprop.h"

static void write_step(pla_step *step, void *context) {
    (void)context;
    pla_replace_transposes(step, pla_step_feedback_for);
    pla_backpropagate(step);
    pla_step_apply(step);
}

const pla_rule pla_rule_fa = {
    .info = {.name = "fa",
             .summary = "feedback alignment: errors go back through fixed random weights",
             .drops = PLA_DROPS_TWO_WAY_SYNAPSES | PLA_DROPS_WEIGHT_TRANSPORT},
    .write = write_step,
    .needs = PLA_NEEDS_SLOPES,
};
