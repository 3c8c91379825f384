/* Feedback alignment (Lillicrap, Cownden, Tweed and Akerman, 2016).
 *
 * Backpropagation, with a fixed random matrix B, shaped like Wᵀ, in the place of each Wᵀ:
 *
 *   d[l] = (d[l+1] B[l+1]) * f′(a[l])
 *
 * The forward weights turn towards their B as they learn, so that these errors become useful. */
#include "plastica.h"

static void write_step(pla_step *step, void *context) {
    (void)context;
    int last = pla_step_layers(step);
    const pla_pass *pass = pla_step_forward(step, pla_step_input(step));
    pla_tensor d = pla_step_observe(step, pla_step_value(step, pass, last));
    for (int layer = last; layer > 1; layer--) {
        pla_step_accumulate(step, pass, layer, d);
        d = pla_step_send_back(step, pass, layer, d, pla_step_feedback(step, layer));
    }
    pla_step_accumulate(step, pass, 1, d);
    pla_step_apply(step);
}

const pla_rule pla_rule_fa = {
    .info = {.name = "fa",
             .summary = "feedback alignment: errors go back through fixed random weights"},
    .write = write_step,
    .needs = PLA_NEEDS_SLOPES,
};
