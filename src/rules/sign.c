/* Sign symmetry (Liao, Leibo and Poggio, 2016).
 *
 * Backpropagation, with this in the place of each Wᵀ, rebuilt at every step:
 *
 *   B = sign(Wᵀ) √(2 / (inputs + units))
 *
 * Without the scale, the errors would grow with every layer. */
#include <math.h>

#include "rules/backprop.h"

static pla_tensor scaled_signs(pla_step *step, pla_tensor weight) {
    size_t inputs, units;
    pla_step_shape(step, weight, &inputs, &units);
    pla_tensor scale = pla_constant(&step->program, sqrt(2 / (double)(inputs + units)));
    pla_tensor signs = pla_step_compute(step, "sign(x)", weight, PLA_NONE, PLA_NONE);
    return pla_step_transpose(step, pla_advance(&step->program, PLA_NONE, scale, signs));
}

static void write_step(pla_step *step, void *context) {
    (void)context;
    pla_replace_transposes(step, scaled_signs);
    pla_backpropagate(step);
    pla_step_apply(step);
}

const pla_rule pla_rule_sign = {
    .info = {.name = "sign",
             .summary = "sign symmetry: errors go back through the signs of the weights",
             .drops = PLA_DROPS_TWO_WAY_SYNAPSES},
    .write = write_step,
    .needs = PLA_NEEDS_SLOPES,
};
