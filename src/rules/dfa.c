/* Direct feedback alignment (Nøkland, 2016).
 *
 * The output's error goes straight to each hidden layer, through a fixed random matrix:
 *
 *   d[l] = (d[L] B[l]) * f′(a[l])
 *
 * B has a column for each unit: for every pixel's, in a picture, and shared by a sequence's steps.
 */
#include "rules/step.h"

static pla_tensor direct_error(pla_step *step, const pla_pass *pass, int layer, pla_tensor error) {
    pla_tensor activity = pla_step_activity(step, pass, layer);
    size_t rows, outputs, channels, positions = pla_step_positions(step, activity);
    pla_step_shape(step, error, &rows, &outputs);
    pla_step_shape(step, activity, &rows, &channels);
    size_t units = pla_step_is_sequence(step, layer) ? channels : positions * channels;
    char name[32];
    (void)snprintf(name, sizeof name, "layer%d.feedback", layer);
    pla_tensor b = pla_step_keep(step, name, outputs, units, "glorot", NULL);
    pla_tensor sent = pla_step_product(step, PLA_PLAIN, error, b);
    return pla_step_through_activation(step, pass, layer,
                                       pla_step_reshape(step, sent, positions, channels));
}

/* Nor does an error pass from one time step to the one before, through a recurrent weight. */
static void cut_recurrence(pla_step *step) {
    pla_parameter_info weight;
    for (size_t i = 0; pla_step_parameter(step, i, &weight); i++)
        if (weight.carries_error && pla_step_is_recurrent(step, weight.layer)) {
            pla_tensor_info shape = pla_info(&step->program, weight.tensor);
            pla_tensor zeros = pla_new_tensor(&step->program, PLA_STATE, shape.columns, shape.rows);
            pla_step_use_feedback(step, weight.tensor, zeros);
        }
}

static void write_step(pla_step *step, void *context) {
    (void)context;
    int last = pla_step_layers(step);
    cut_recurrence(step);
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
