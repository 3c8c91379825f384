/* Predictive coding (Whittington and Bogacz, 2017).
 *
 * Each hidden layer has a state x, which starts at the forward pass. With the states taken before
 * their activations, and no other option set:
 *
 *   mu[l] = f(x[l−1]) W[l] + b[l]
 *   e[l]  = x[l] − mu[l],  and at the output e[L] = −∂loss/∂mu[L]
 *   x[l] += state-rate (−e[l] + (e[l+1] W[l+1]ᵀ) * f′(x[l]))     `steps` times, all layers at once
 *   ΔW[l] = f(x[l−1])ᵀ e[l]                                      from the settled states
 *
 * The errors shrink with each layer from the output, and in float32 x − mu would soon be rounding
 * noise. So x and mu are both kept as their moves away from the forward pass. */
#include "rules/settling.h"

static const pla_rule_option options[] = {
    PLA_OPTION_STEPS(8, " (by default, no fewer than the hidden layers)"),
    PLA_OPTION_STATE_RATE(0.05, ""),
    PLA_OPTIONS_OF_ENERGY,
    PLA_OPTION_PLACEMENT(PLA_BEFORE_ACTIVATION),
    PLA_OPTION_TOLERANCE,
};

static void write_step(pla_step *step, void *context) {
    (void)context;
    pla_settling s;
    pla_settling_start(&s, step, pla_step_layers(step) - 1);
    s.look = pla_settling_look_at_states;
    pla_settle(&s);
    pla_settling_accumulate(&s);
    pla_step_apply(step);
}

const pla_rule pla_rule_pc = {
    .info = {"pc", "predictive coding: states settle to explain the target, then weights follow",
             options, PLA_COUNT(options), PLA_DROPS_GLOBAL_ERROR, .raise_for_signal = "steps",
             .lower_to_settle = "state-rate"},
    .write = write_step,
    .needs = PLA_NEEDS_SLOPES,
    .epsilon = 1e-12,
};
