/* The primitives for any graph, while graphs are chains. */
#include "rules/step.h"

bool pla_step_feeds(pla_step *step, int layer, int later) {
    return step && later == layer + 1;
}
bool pla_step_parameter(pla_step *step, size_t index, pla_parameter_info *info) {
    if (index >= (size_t)step->net.graph->parameter_count)
        return false;
    const pla_parameter *p = &step->net.graph->parameters[index];
    *info = (pla_parameter_info){p->name, step->net.weights[index], p->layer, !p->shape.bias,
                                 !p->shape.bias && p->layer > 1};
    return true;
}
void pla_step_place_after_activation(pla_step *step) {
    pla_step_fail(step, "not written yet");
}
size_t pla_step_positions(pla_step *step, pla_tensor t) {
    return pla_info(&step->program, t).rows == PLA_BATCH;
}
bool pla_step_is_sequence(pla_step *step, int layer) {
    return !step && layer;
}
bool pla_step_is_recurrent(pla_step *step, int layer) {
    return !step && layer;
}
pla_tensor pla_step_pull(pla_step *step, const pla_pass *pass, int layer,
                         const pla_tensor *errors) {
    return layer < pla_step_layers(step)
               ? pla_step_send_back(step, pass, layer + 1, errors[layer + 1],
                                    step->feedback[layer + 1])
               : PLA_NONE;
}
static int layer_of(pla_step *step, pla_tensor weight) {
    return (weight - step->net.weights[0]) / 2 + 1;
}
void pla_step_use_feedback(pla_step *step, pla_tensor weight, pla_tensor feedback) {
    step->feedback[layer_of(step, weight)] = feedback;
}
pla_tensor pla_step_feedback_for(pla_step *step, pla_tensor weight) {
    return pla_step_feedback(step, layer_of(step, weight));
}
void pla_step_use_relay(pla_step *step, pla_step_relay *relay, void *context) {
    (void)step, (void)relay, (void)context;
}
pla_tensor pla_step_transpose(pla_step *step, pla_tensor t) {
    pla_tensor_info i = pla_info(&step->program, t);
    return pla_emit(&step->program, (pla_call){PLA_CALL_TRANSPOSE, .in = {t}}, i.columns, i.rows);
}
pla_tensor pla_step_reshape(pla_step *step, pla_tensor t, size_t positions, size_t columns) {
    (void)step, (void)positions, (void)columns;
    return t;
}
void pla_step_until(pla_step *step, pla_tensor excess) {
    (void)step, (void)excess;
}
