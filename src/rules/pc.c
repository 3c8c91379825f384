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
#include "base/status.h"
#include "rules/rule.h"

enum { STEPS, STATE_RATE };

static const pla_rule_option options[] = {
    [STEPS] = {"steps", "settling steps before each weight change", 8, 1, 1e6, .whole = true},
    [STATE_RATE] = {"state-rate", "the size of a settling step", 0.05, 1e-9, 2, .whole = false},
};

typedef struct {
    pla_pass start;
    pla_tensor first_error; /* at the output, before anything moved */
    pla_tensors moves;      /* x − its value in `start` */
} states;

static pla_tensors errors_of(pla_step *step, const states *x) {
    pla_tensors e = {{PLA_NONE}};
    for (int site = 1; site < step->output; site++)
        e.at[site] = pla_subtract(step->program, x->moves.at[site],
                                  pla_predict_change(&x->start, site, &x->moves));
    pla_tensor change = pla_predict_change(&x->start, step->output, &x->moves);
    pla_tensor mu = pla_add(step->program, pla_site_value(&x->start, step->output), change);
    e.at[step->output] = change ? pla_output_error(step, mu) : x->first_error;
    return e;
}

static void settle_once(pla_step *step, states *x) {
    pla_tensor rate = pla_constant(step->program, step->options[STATE_RATE]);
    pla_tensors e = errors_of(step, x), pulls = {{PLA_NONE}};
    pla_pass now = pla_moved(&x->start, &x->moves);
    for (int site = step->output; site > 1; site--)
        pla_send_back(step, &now, site, e.at[site], &pulls);
    for (int site = 1; site < step->output; site++)
        x->moves.at[site] = pla_advance(step->program, x->moves.at[site], rate,
                                        pla_subtract(step->program, pulls.at[site], e.at[site]));
}

static void write_step(pla_step *step) {
    states x = {.start = pla_forward(&step->net, step->input)};
    x.first_error = pla_observe(step, pla_site_value(&x.start, step->output));

    /* The errors reach one more layer at each step. These steps are written out one by one, and so
     * have no work for the layers that are still at rest; all later steps are alike. */
    int steps = (int)step->options[STEPS], spreading = pla_least(steps, step->output - 1);
    for (int i = 0; i < spreading; i++)
        settle_once(step, &x);
    if (steps > spreading) {
        pla_repeat(step->program, steps - spreading);
        settle_once(step, &x);
        pla_end_repeat(step->program);
    }

    pla_tensors e = errors_of(step, &x);
    pla_pass settled = pla_moved(&x.start, &x.moves);
    for (int site = 1; site <= step->output; site++)
        pla_accumulate(step, &settled, site, e.at[site]);
    pla_apply(step);
}

const pla_rule pla_rule_pc = {
    .info = {"pc", "predictive coding: states settle to explain the target, then weights follow",
             options, PLA_COUNT(options)},
    .needs = PLA_HAS_SLOPE,
    .epsilon = 1e-12,
    .write = write_step,
};
