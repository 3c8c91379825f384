/* Predictive coding with fixed predictions (Millidge, Tschantz and Buckley, 2020).
 *
 * The predictions mu and their slopes keep their values from the forward pass a, so only the errors
 * e = x − mu settle, and their fixed point is backpropagation's d, on any graph:
 *
 *   e[L]  = −∂loss/∂a[L]
 *   e[l] += state-rate (−e[l] + (e[l+1] W[l+1]ᵀ) * f′(a[l]))     `steps` times, all layers at once
 *   ΔW[l] = f(a[l−1])ᵀ e[l]
 *
 * A net with a recurrent layer settles one layer and one time step at a time, the last first. */
#include <math.h>

#include "rules/settling.h"

static const pla_rule_option options[] = {
    PLA_OPTION_STEPS(8, " (by default, no fewer than twice the hidden layers)"),
    PLA_OPTION_STATE_RATE(0.5, ""),
};

/* The output's error never changes, so its pull, in `context`, is found once. */
static void look(pla_settling *s) {
    const pla_tensor *from_output = s->context;
    s->errors[s->last] = PLA_NONE;
    for (int l = 1; l < s->last; l++)
        s->errors[l] = s->unknowns[l];
    pla_settling_find_pulls(s);
    for (int l = 1; l < s->last; l++)
        s->pulls[l] = pla_add(&s->step->program, s->pulls[l], from_output[l]);
    pla_settling_set_output(s, PLA_NONE);
}

static void settle_at_once(pla_settling *s) {
    pla_tensor from_output[PLA_MOST_NODES + 1];
    pla_settling_set_output(s, PLA_NONE);
    for (int l = 1; l < s->last; l++)
        from_output[l] = pla_step_pull(s->step, s->start, l, s->errors);
    s->look = look;
    s->context = from_output;
    pla_settle(s);
    s->context = NULL;
}

/* One node's error, after all its steps under a pull that has already settled. */
static pla_tensor settle_alone(pla_step *step, pla_tensor pull, void *context) {
    const pla_settling *s = context;
    pla_program *program = &step->program;
    pla_tensor rate = pla_constant(program, s->rate),
               e = pla_advance(program, PLA_NONE, rate, pull);
    if (e && s->steps > 1) {
        pla_step_repeat(step, (size_t)s->steps - 1);
        pla_relax(program, e, rate, pull, e);
        pla_step_end_repeat(step);
    }
    return e;
}

static void settle_in_turn(pla_settling *s) {
    pla_step *step = s->step;
    pla_step_use_relay(step, settle_alone, s);
    pla_settling_set_output(s, PLA_NONE);
    for (int l = s->last - 1; l > 0; l--) {
        pla_tensor pull = pla_step_pull(step, s->start, l, s->errors);
        s->errors[l] = pla_step_is_recurrent(step, l) ? pull : settle_alone(step, pull, s);
    }
    pla_tensor force_left = pla_constant(&step->program, pow(fabs(1 - s->rate), s->steps));
    pla_step_probe(step, "distance", 0, pla_spread(&step->program, force_left, 1));
}

static void write_step(pla_step *step, void *context) {
    (void)context;
    bool has_recurrence = false;
    for (int l = 1; l <= pla_step_layers(step); l++)
        has_recurrence |= pla_step_is_recurrent(step, l);
    pla_settling s;
    pla_settling_start(&s, step, 2 * (pla_step_layers(step) - 1));
    if (has_recurrence)
        settle_in_turn(&s);
    else
        settle_at_once(&s);
    pla_settling_accumulate(&s);
    pla_step_apply(step);
}

const pla_rule pla_rule_pc_fixed = {
    .info = {"pc-fixed", "predictive coding with fixed predictions: it settles on backpropagation",
             options, PLA_COUNT(options), PLA_DROPS_GLOBAL_ERROR, .raise_for_signal = "steps"},
    .write = write_step,
    .needs = PLA_NEEDS_SLOPES,
    .epsilon = 1e-12,
};
