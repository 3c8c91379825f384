/* Backpropagation (Rumelhart, Hinton and Williams, 1986).
 *
 *   a[l] = f(a[l−1]) W[l] + b[l]
 *   d[L] = −∂loss/∂a[L]
 *   d[l] = (d[l+1] W[l+1]ᵀ) * f′(a[l]),  summed over the layers that l feeds
 *   ΔW[l] = f(a[l−1])ᵀ d[l]
 *
 * Every d is found before any weight changes. */
#include "rules/backprop.h"

void pla_backpropagate(pla_step *step) {
    int last = pla_step_layers(step);
    const pla_pass *pass = pla_step_forward(step, pla_step_input(step));
    pla_tensor d[PLA_MOST_NODES + 1] = {PLA_NONE};
    for (int l = last; l > 0; l--) {
        d[l] = l == last ? pla_step_observe(step, pla_step_value(step, pass, last))
                         : pla_step_pull(step, pass, l, d);
        pla_step_accumulate(step, pass, l, d[l]);
    }
}

void pla_replace_transposes(pla_step *step,
                            pla_tensor feedback_for(pla_step *step, pla_tensor weight)) {
    pla_parameter_info weight;
    for (size_t i = 0; pla_step_parameter(step, i, &weight); i++)
        if (weight.carries_error)
            pla_step_use_feedback(step, weight.tensor, feedback_for(step, weight.tensor));
}

static void write_step(pla_step *step, void *context) {
    (void)context;
    pla_backpropagate(step);
    pla_step_apply(step);
}

const pla_rule pla_rule_backprop = {
    .info = {.name = "backprop",
             .summary = "backpropagation: errors go back through the transposed weights"},
    .write = write_step,
    .needs = PLA_NEEDS_SLOPES,
};
