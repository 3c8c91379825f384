/* Direct feedback alignment (Nøkland, 2016).
 *
 * The output's error goes straight to each hidden layer, through a fixed random matrix:
 *
 *   d[l] = (d[L] B[l]) * f′(a[l])
 *
 * B has a column for each channel of each pixel of a picture. The steps of a sequence share it.
 */
#include "rules/step.h"

static pla_tensor direct_error(pla_step *step, const pla_pass *pass, int layer, pla_tensor error) {
    pla_tensor activity = pla_step_activity(step, pass, layer);
    size_t positions = pla_step_positions(step, activity),
           answers = pla_step_positions(step, error);
    size_t rows, outputs, channels;
    pla_step_shape(step, error, &rows, &outputs);
    pla_step_shape(step, activity, &rows, &channels);
    bool is_sequence = pla_step_is_sequence(step, layer);
    if (!is_sequence || answers != positions) { /* else each step has an error of its own */
        outputs *= answers;
        error = pla_step_reshape(step, error, 1, outputs);
    }
    char name[32];
    (void)snprintf(name, sizeof name, "layer%d.feedback", layer);
    pla_tensor b = pla_step_keep(step, name, outputs, is_sequence ? channels : positions * channels,
                                 "glorot", NULL);
    pla_tensor sent = pla_step_product(step, PLA_PLAIN, error, b);
    return pla_step_through_activation(step, pass, layer,
                                       pla_step_reshape(step, sent, positions, channels));
}

/* Nor does an error cross a weight within a layer. Through a recurrent one it is cut off, and to
 * something that learns before the weight, such as a gain, it takes random feedback. */
static void replace_inner_transposes(pla_step *step) {
    pla_parameter_info weight, before = {0};
    for (size_t i = 0; pla_step_parameter(step, i, &weight); i++, before = weight) {
        pla_tensor_info shape = pla_info(&step->program, weight.tensor);
        if (weight.carries_error && pla_step_is_recurrent(step, weight.layer))
            pla_step_use_feedback(
                step, weight.tensor,
                pla_new_tensor(&step->program, PLA_STATE, shape.columns, shape.rows));
        else if (weight.carries_error && before.layer == weight.layer)
            pla_step_use_feedback(step, weight.tensor, pla_step_feedback_for(step, weight.tensor));
    }
}

static void write_step(pla_step *step, void *context) {
    (void)context;
    int last = pla_step_layers(step);
    replace_inner_transposes(step);
    const pla_pass *pass = pla_step_forward(step, pla_step_input(step));
    pla_tensor error = pla_step_observe(step, pla_step_value(step, pass, last));
    pla_step_accumulate(step, pass, last, error);
    for (int l = last - 1; l > 0; l--)
        pla_step_accumulate(step, pass, l, direct_error(step, pass, l, error));
    pla_step_apply(step);
}

const pla_rule pla_rule_dfa = {
    .info = {.name = "dfa",
             .summary = "direct feedback alignment: the output's error goes straight to each layer",
             .drops = PLA_DROPS_TWO_WAY_SYNAPSES | PLA_DROPS_WEIGHT_TRANSPORT},
    .write = write_step,
    .needs = PLA_NEEDS_SLOPES,
};
