/* The perceptron (Rosenblatt, 1958).
 *
 *   a = h W + b,   ΔW = hᵀ (t − y)
 *
 * A unit of its own has y = 1 where a > 0, else 0. Among rival classes, y is 1 for the highest a:
 * h is added to the right class's weights, and taken from the wrong one's. Under any other loss the
 * error is that loss's, which for the squared loss gives the delta rule.
 *
 * With `averaged` (Freund and Schapire, 1999), the model holds the mean of the weights after each
 * step so far, and the rule keeps their lead over that mean. */
#include "rules/step.h"

enum { AVERAGED };

static const pla_rule_option options[] = {
    [AVERAGED] = {"averaged", "1 to predict with the mean of all steps' weights, 0 with the last",
                  0, 0, 1, .whole = true},
};

/* A sigmoid or a softmax of huge gain is the hard decision y, so the loss's error there is t − y,
 * but for a trace that would tip a unit which lies exactly on its threshold. */
static pla_tensor mistakes(pla_step *step, pla_tensor a) {
    const char *hard = step->brief.loss->normalises ? "x * 1e20" : "where(x, 100, -100)";
    pla_tensor error = pla_step_error(step, pla_step_compute(step, hard, a, PLA_NONE, PLA_NONE));
    return pla_step_compute(step, "where(abs(x) - 1e-25, x, 0)", error, PLA_NONE, PLA_NONE);
}

static void learn(pla_step *step) {
    int last = pla_step_layers(step);
    const pla_pass *pass = pla_step_forward(step, pla_step_input(step));
    pla_tensor a = pla_step_value(step, pass, last), error = pla_step_observe(step, a);
    pla_step_accumulate(step, pass, last,
                        step->brief.loss->for_classes ? mistakes(step, a) : error);
    pla_step_apply(step);
}

/* Takes the step with this weight and the later ones at their running values. */
static void learn_averaged(pla_step *step, size_t index, pla_tensor share) {
    pla_parameter_info w;
    while (pla_step_parameter(step, index, &w) && pla_step_is_frozen(step, w.tensor))
        index++;
    if (!pla_step_parameter(step, index, &w)) {
        learn(step);
        return;
    }
    pla_program *program = &step->program;
    pla_tensor_info shape = pla_info(program, w.tensor);
    pla_tensor lead = pla_shelve(step, &step->lasting, w.name, ".lead", shape.rows, shape.columns);
    pla_tensor mean = pla_step_variable(step, w.tensor);
    pla_step_assign(step, w.tensor, pla_add(program, mean, lead));
    learn_averaged(step, index + 1, share);
    pla_tensor gap = pla_subtract(program, w.tensor, mean);
    pla_step_assign(step, w.tensor, pla_step_compute(step, "x + y * z", mean, gap, share));
    pla_step_assign(step, lead, pla_step_compute(step, "x * (1 - y)", gap, share, PLA_NONE));
}

static void write_step(pla_step *step, void *context) {
    (void)context;
    pla_parameter_info weight;
    for (size_t i = 0; pla_step_parameter(step, i, &weight); i++)
        if (weight.layer < pla_step_layers(step) && !pla_step_is_frozen(step, weight.tensor))
            (void)PLA_REFUSE(step,
                             "it has no error to give the hidden layer %d: train a net without "
                             "hidden layers (--hidden none, or hidden=()), or freeze them",
                             weight.layer);
    if (pla_step_option(step, AVERAGED) == 0) {
        learn(step);
        return;
    }
    pla_tensor count = pla_step_keep(step, "averaged_steps", 1, 1, NULL, NULL);
    pla_step_assign(step, count, pla_step_compute(step, "x + 1", count, PLA_NONE, PLA_NONE));
    learn_averaged(step, 0, pla_step_compute(step, "1 / x", count, PLA_NONE, PLA_NONE));
}

const pla_rule pla_rule_perceptron = {
    .info = {"perceptron", "one layer, which learns from its mistakes alone", options,
             PLA_COUNT(options),
             .drops =
                 PLA_DROPS_TWO_WAY_SYNAPSES | PLA_DROPS_WEIGHT_TRANSPORT | PLA_DROPS_GLOBAL_ERROR,
             .defaults = {.net = "", .optimizer = "sgd", .rate_share = 4}},
    .write = write_step,
};
