/* Feedback alignment: backpropagation with a fixed random matrix in the place of each Wᵀ.
 * Train with it by setting `.own_rule = &feedback_alignment` in pla_train_options. */
#include <plastica.h>

extern const pla_rule feedback_alignment;

static void write_step(pla_step *step, void *context) {
    (void)context;
    int layers = pla_step_layers(step);
    const pla_pass *forward = pla_step_forward(step, pla_step_input(step));
    pla_tensor error = pla_step_observe(step, pla_step_value(step, forward, layers));
    for (int layer = layers; layer > 0; layer--) {
        pla_step_accumulate(step, forward, layer, error);
        if (layer > 1)
            error = pla_step_send_back(step, forward, layer, error, pla_step_feedback(step, layer));
    }
    pla_step_apply(step);
}

const pla_rule feedback_alignment = {
    .info = {.name = "feedback-alignment", .summary = "errors go back through random weights"},
    .write = write_step,
    .needs = PLA_NEEDS_SLOPES,
};
