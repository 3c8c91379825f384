/* Predictive coding (Whittington and Bogacz, 2017).
 *
 * Each hidden layer has a state x, taken before its activation, which starts at the forward pass:
 *
 *   mu[l] = f(x[l−1]) W[l] + b[l]
 *   e[l]  = x[l] − mu[l],  and at the output e[L] = −∂loss/∂mu[L]
 *   x[l] += state-rate (−e[l] + (e[l+1] W[l+1]ᵀ) * f′(x[l]))     `steps` times, all layers at once
 *   ΔW[l] = f(x[l−1])ᵀ e[l]                                      from the settled states
 *
 * The errors shrink with each layer from the output, and in float32 x − mu would soon be rounding
 * noise. So x and mu are both kept as their moves away from the forward pass. */
#include <math.h>

#include "rules/step.h"

enum { STEPS, STATE_RATE };
enum { MOST_WRITTEN_OUT = 6 }; /* as each such step has calls for every layer that it has reached */

static const pla_rule_option options[] = {
    [STEPS] = {"steps", "settling steps (by default, no fewer than the hidden layers)", 8, 1, 1e6,
               .whole = true},
    [STATE_RATE] = {"state-rate", "the size of a settling step", 0.05, 1e-9, 2, .whole = false},
};

typedef struct {
    int last;
    const pla_pass *start;
    pla_tensor first_error;                /* at the output, before anything moved */
    pla_tensor moves[PLA_MOST_NODES + 1];  /* x − its value in `start` */
    pla_tensor errors[PLA_MOST_NODES + 1]; /* PLA_NONE, which is zero, until the wave arrives */
} states;

static void find_errors(pla_step *step, states *x) {
    for (int l = 1; l < x->last; l++)
        x->errors[l] = pla_subtract(&step->program, x->moves[l],
                                    pla_step_prediction_change(step, x->start, l, x->moves));
    pla_tensor change = pla_step_prediction_change(step, x->start, x->last, x->moves);
    pla_tensor mu = pla_add(&step->program, pla_step_value(step, x->start, x->last), change);
    x->errors[x->last] = change ? pla_step_error(step, mu) : x->first_error;
}

static void settle_once(pla_step *step, states *x) {
    pla_tensor rate = pla_constant(&step->program, pla_step_option(step, STATE_RATE));
    find_errors(step, x);
    const pla_pass *now = pla_step_move(step, x->start, x->moves);
    for (int l = 1; l < x->last; l++) {
        pla_tensor pull = pla_step_send_back(step, now, l + 1, x->errors[l + 1], PLA_NONE);
        x->moves[l] = pla_relax(&step->program, x->moves[l], rate, pull, x->errors[l]);
    }
}

/* The first steps are written out one by one, and so have no work for the layers that are still at
 * rest. The others are all alike, and loop. */
static void settle(pla_step *step, states *x, int steps) {
    int spreading = pla_least(pla_least(steps, x->last - 1), MOST_WRITTEN_OUT);
    for (int i = 0; i < spreading; i++)
        settle_once(step, x);
    if (steps == spreading)
        return;
    for (int l = 1; l < x->last - spreading; l++) /* the loop needs every move to exist */
        x->moves[l] =
            pla_step_compute(step, "0", pla_step_value(step, x->start, l), PLA_NONE, PLA_NONE);
    pla_step_repeat(step, (size_t)(steps - spreading));
    settle_once(step, x);
    pla_step_end_repeat(step);
}

static void write_step(pla_step *step, void *context) {
    (void)context;
    states x = {pla_step_layers(step), .start = pla_step_forward(step, pla_step_input(step))};
    x.first_error = pla_step_observe(step, pla_step_value(step, x.start, x.last));

    /* The errors reach one more layer at each step. */
    pla_settings *settings = step->brief.settings;
    if (!settings->given[STEPS])
        settings->values[STEPS] = fmax(settings->values[STEPS], x.last - 1);
    settle(step, &x, (int)settings->values[STEPS]);

    find_errors(step, &x);
    const pla_pass *settled = pla_step_move(step, x.start, x.moves);
    for (int l = 1; l <= x.last; l++)
        pla_step_accumulate(step, settled, l, x.errors[l]);
    pla_step_apply(step);
}

const pla_rule pla_rule_pc = {
    .info = {"pc", "predictive coding: states settle to explain the target, then weights follow",
             options, PLA_COUNT(options)},
    .needs = PLA_NEEDS_SLOPES,
    .epsilon = 1e-12,
    .write = write_step,
};
