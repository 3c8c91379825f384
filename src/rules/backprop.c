/* Backpropagation (Rumelhart, Hinton and Williams, 1986).
 *
 *   a[l] = f(a[l−1]) W[l] + b[l]
 *   d[L] = −∂loss/∂a[L]
 *   d[l] = (d[l+1] W[l+1]ᵀ) * f′(a[l])
 *   ΔW[l] = f(a[l−1])ᵀ d[l]
 *
 * Every d is found before any weight changes. */
#include "rules/rule.h"

void pla_write_backward_sweep(pla_step *step) {
    pla_pass pass = pla_forward(&step->net, step->input);
    pla_tensors d = {{PLA_NONE}};
    d.at[step->output] = pla_observe(step, pla_site_value(&pass, step->output));
    for (int site = step->output; site > 0; site--) {
        pla_send_back(step, &pass, site, d.at[site], &d);
        pla_accumulate(step, &pass, site, d.at[site]);
    }
    pla_apply(step);
}

const pla_rule pla_rule_backprop = {
    .info = {.name = "backprop",
             .summary = "backpropagation: errors go back through the transposed weights"},
    .needs = PLA_HAS_SLOPE,
    .epsilon = 1e-8,
    .write = pla_write_backward_sweep,
};
