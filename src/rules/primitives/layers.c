/* The primitives that go through the net: passes, errors, and the changes that they call for. */
#include "rules/step.h"

static const pla_graph *graph_of(const pla_step *step) {
    return step->net.graph;
}

static int width_of(const pla_step *step, int layer) {
    return graph_of(step)->nodes[graph_of(step)->sites[layer]].width;
}

static bool has_pass(pla_step *step, const pla_pass *pass, int layer, int first_layer) {
    return pla_step_has_layer(step, layer, first_layer) &&
           ((pass && pass->net == &step->net) ||
            PLA_REFUSE(step, "a pass is missing, or is not of this step"));
}

/* PLA_NONE fits any layer. */
static bool fits_layer(pla_step *step, pla_tensor tensor, int layer, const char *what) {
    char role[64];
    (void)snprintf(role, sizeof role, "the %s of layer %d", what, layer);
    return !tensor || pla_step_has_shape(step, tensor, PLA_BATCH, width_of(step, layer), role);
}

static bool is_given(pla_step *step, const pla_tensor *tensors) {
    return tensors || PLA_REFUSE(step, "the list with a tensor for each layer is missing");
}

static bool fit_layers(pla_step *step, const pla_tensor *tensors, const char *what) {
    if (!is_given(step, tensors))
        return false;
    for (int layer = 0; layer < pla_step_layers(step); layer++)
        if (!fits_layer(step, tensors[layer], layer, what))
            return false;
    return pla_step_is_sound(step);
}

static bool has_slopes(pla_step *step, int first_node, int last_node) {
    const pla_op *op = pla_op_without_slope(graph_of(step), first_node, last_node);
    return !op || PLA_REFUSE(step, "'%s' has no slope to carry an error or a move", op->name);
}

static pla_pass *new_pass(pla_step *step) {
    pla_pass *pass = pla_arena_array(&step->passes, 1, sizeof *pass);
    step->program.out_of_memory |= !pass;
    return pass;
}

const pla_pass *pla_step_clamp(pla_step *step, const pla_tensor *values) {
    pla_pass *pass = fit_layers(step, values, "value") && pla_step_has_tensor(step, values[0])
                         ? new_pass(step)
                         : NULL;
    if (!pass)
        return NULL;
    pla_tensor settled[PLA_MOST_NODES + 1];
    for (int layer = 0; layer < pla_step_layers(step); layer++)
        settled[layer] = pla_step_settled(step, values[layer]);
    pla_pass_start(pass, &step->net, settled);
    return pass;
}

const pla_pass *pla_step_forward(pla_step *step, pla_tensor input) {
    return pla_step_clamp(step, (pla_tensor[PLA_MOST_NODES + 1]){input});
}

const pla_pass *pla_step_move(pla_step *step, const pla_pass *base, const pla_tensor *moves) {
    pla_pass *pass =
        has_pass(step, base, 0, 0) && fit_layers(step, moves, "move") ? new_pass(step) : NULL;
    if (pass)
        pla_pass_move(pass, base, moves);
    return pass;
}

static int activity_node(const pla_graph *graph, int layer) {
    bool is_output = layer == graph->site_count - 1;
    return is_output ? graph->sites[layer] : graph->nodes[pla_layer_node(graph, layer + 1)].input;
}

pla_tensor pla_step_value(pla_step *step, const pla_pass *pass, int layer) {
    return has_pass(step, pass, layer, 0) ? pass->values[graph_of(step)->sites[layer]] : PLA_NONE;
}

pla_tensor pla_step_activity(pla_step *step, const pla_pass *pass, int layer) {
    return has_pass(step, pass, layer, 0) ? pass->values[activity_node(graph_of(step), layer)]
                                          : PLA_NONE;
}

pla_tensor pla_step_prediction(pla_step *step, const pla_pass *pass, int layer) {
    return has_pass(step, pass, layer, 1) ? pass->predictions[layer] : PLA_NONE;
}

pla_tensor pla_step_prediction_change(pla_step *step, const pla_pass *base, int layer,
                                      const pla_tensor *moves) {
    const int *sites = graph_of(step)->sites;
    if (!has_pass(step, base, layer, 1) || !is_given(step, moves) ||
        !fits_layer(step, moves[layer - 1], layer - 1, "move") ||
        !has_slopes(step, sites[layer - 1], sites[layer]))
        return PLA_NONE;
    return pla_pass_change(base, layer, moves[layer - 1]);
}

static pla_tensor weighed(pla_step *step, pla_tensor terms) {
    return step->row_weights
               ? PLA_MAP(&step->program, PLA_MULTIPLY, .in = {terms, step->row_weights})
               : terms;
}

static pla_tensor output_error(pla_step *step, pla_tensor prediction, bool tallies) {
    if (!pla_step_has_tensor(step, prediction) ||
        !fits_layer(step, prediction, pla_step_layers(step), "prediction"))
        return PLA_NONE;
    step->weighs_rows = true;
    pla_verdict verdict =
        pla_loss_judge(step->brief.loss, &step->program, prediction, step->target);
    pla_tensor error = weighed(step, verdict.error);
    if (tallies)
        pla_tally(&step->program, weighed(step, verdict.value));
    return error;
}

pla_tensor pla_step_error(pla_step *step, pla_tensor prediction) {
    return output_error(step, prediction, false);
}

pla_tensor pla_step_observe(pla_step *step, pla_tensor prediction) {
    return output_error(step, prediction, true);
}

static pla_tensor send_back(pla_step *step, const pla_pass *pass, int first_node, int last_node,
                            pla_tensor error, pla_tensor feedback) {
    if (!has_slopes(step, first_node, last_node))
        return PLA_NONE;
    return pla_step_settled(step, pla_pass_send_back(pass, first_node, last_node, error, feedback));
}

pla_tensor pla_step_send_back(pla_step *step, const pla_pass *pass, int layer, pla_tensor error,
                              pla_tensor feedback) {
    if (!has_pass(step, pass, layer, 1) || !fits_layer(step, error, layer, "error"))
        return PLA_NONE;
    pla_tensor_info weight = pla_info(&step->program, pla_step_weight(step, layer));
    if (feedback &&
        !pla_step_has_shape(step, feedback, weight.columns, weight.rows, "the feedback"))
        return PLA_NONE;
    const int *sites = graph_of(step)->sites;
    return send_back(step, pass, sites[layer - 1], sites[layer], error, feedback);
}

pla_tensor pla_step_through_activation(pla_step *step, const pla_pass *pass, int layer,
                                       pla_tensor error) {
    if (!has_pass(step, pass, layer, 0) || !fits_layer(step, error, layer, "error"))
        return PLA_NONE;
    const pla_graph *graph = graph_of(step);
    return send_back(step, pass, graph->sites[layer], activity_node(graph, layer), error, PLA_NONE);
}

static void watch(pla_step *step, int layer, const char *suffix, pla_tensor value) {
    char name[32];
    (void)snprintf(name, sizeof name, "layer%d", layer);
    pla_tensor shown =
        pla_shelve(step, &step->watched, name, suffix, PLA_BATCH, width_of(step, layer));
    if (value)
        PLA_MAP(&step->program, PLA_COPY, .out = shown, .in = {value});
}

void pla_step_accumulate(pla_step *step, const pla_pass *pass, int layer, pla_tensor error) {
    if (!has_pass(step, pass, layer, 1) || !fits_layer(step, error, layer, "error"))
        return;
    if (step->brief.watches) {
        watch(step, layer, ".activity", pla_step_activity(step, pass, layer));
        watch(step, layer, ".error", error);
    }
    const pla_graph *graph = graph_of(step);
    int node = pla_layer_node(graph, layer); /* activations may follow the output layer */
    error = send_back(step, pass, node, graph->sites[layer], error, PLA_NONE);
    if (!error)
        return;
    pla_tensor changes[PLA_MOST_PARAMETERS];
    pla_pass_accumulate(pass, node, error, changes);
    for (int i = 0; i < graph->nodes[node].parameter_count; i++)
        pla_step_learn(step, step->net.weights[graph->nodes[node].first_parameter + i], changes[i]);
}
