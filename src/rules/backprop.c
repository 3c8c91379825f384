/* Backpropagation (Rumelhart, Hinton and Williams, 1986).
 *
 *   a[l] = f(a[l−1]) W[l] + b[l]
 *   d[L] = −∂loss/∂a[L]
 *   d[l] = (d[l+1] W[l+1]ᵀ) * f′(a[l])
 *   ΔW[l] = f(a[l−1])ᵀ d[l]
 *
 * Every d is found before any weight changes. */
#include "plastica.h"

static void write_step(pla_step *step, void *context) {
    (void)context;
    int last = pla_step_layers(step);
    const pla_pass *pass = pla_step_forward(step, pla_step_input(step));
    pla_tensor d = pla_step_observe(step, pla_step_value(step, pass, last));
    for (int layer = last; layer > 0; layer--) {
        pla_step_accumulate(step, pass, layer, d);
        d = pla_step_send_back(step, pass, layer, d, PLA_NONE);
    }
    pla_step_apply(step);
}

const pla_rule pla_rule_backprop = {
    .info = {.name = "backprop",
             .summary = "backpropagation: errors go back through the transposed weights"},
    .write = write_step,
    .needs = PLA_NEEDS_SLOPES,
};
