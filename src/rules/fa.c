/* Feedback alignment (Lillicrap, Cownden, Tweed and Akerman, 2016).
 *
 * Backpropagation, with a fixed random matrix B, shaped like Wᵀ, in the place of each Wᵀ:
 *
 *   d[l] = (d[l+1] B[l+1]) * f′(a[l])
 *
 * The forward weights turn towards their B as they learn, so that these errors become useful. */
#include "rules/rule.h"

static void write_step(pla_step *step) {
    pla_use_random_feedback(step);
    pla_write_backward_sweep(step);
}

const pla_rule pla_rule_fa = {
    .info = {.name = "fa",
             .summary = "feedback alignment: errors go back through fixed random weights"},
    .needs = PLA_HAS_SLOPE,
    .epsilon = 1e-8,
    .write = write_step,
};
