#include "graph/pass.h"

void pla_net_start(pla_net *net, pla_program *program, const pla_graph *graph,
                   const pla_view *weights) {
    net->program = program;
    net->graph = graph;
    for (int i = 0; i < graph->parameter_count; i++)
        net->weights[i] = pla_external(program, &weights[i]);
}

static pla_use use_of(const pla_pass *pass, int index) {
    const pla_node *node = &pass->net->graph->nodes[index];
    return (pla_use){pass->net->program, node->op, pass->values.at[node->input],
                     pass->values.at[index], &pass->net->weights[node->first_parameter]};
}

static void predict_node(pla_pass *pass, int index) {
    pla_use use = use_of(pass, index);
    pass->values.at[index] = use.op->predict(&use);
}

pla_pass pla_forward(const pla_net *net, pla_tensor input) {
    pla_pass pass = {net, {{input}}};
    for (int node = 1; node < net->graph->node_count; node++)
        predict_node(&pass, node);
    return pass;
}

/* What no one goes on to read is dropped from the program later. */
pla_pass pla_moved(const pla_pass *base, const pla_tensors *moves) {
    const pla_graph *graph = base->net->graph;
    pla_pass pass = *base;
    for (int site = 1; site < graph->site_count; site++) {
        int last = graph->sites[site];
        if (moves->at[site - 1])
            for (int node = graph->sites[site - 1] + 1; node <= last; node++)
                predict_node(&pass, node);
        if (site < graph->site_count - 1)
            pass.values.at[last] =
                pla_add(base->net->program, base->values.at[last], moves->at[site]);
    }
    return pass;
}

pla_tensor pla_predict_change(const pla_pass *base, int site, const pla_tensors *moves) {
    const pla_graph *graph = base->net->graph;
    pla_tensor move = moves->at[site - 1];
    for (int node = graph->sites[site - 1] + 1; move && node <= graph->sites[site]; node++) {
        pla_use use = use_of(base, node);
        move = use.op->predict_change(&use, move);
    }
    return move;
}

void pla_go_back(const pla_pass *pass, int site, pla_tensor error, const pla_feedback *feedback,
                 pla_tensors *errors, pla_tensor *changes) {
    const pla_graph *graph = pass->net->graph;
    pla_program *program = pass->net->program;
    for (int index = graph->sites[site]; error && index > graph->sites[site - 1]; index--) {
        const pla_node *node = &graph->nodes[index];
        pla_use use = use_of(pass, index);
        if (changes && node->parameter_count) {
            pla_tensor own[PLA_MOST_PARAMETERS], *sums = &changes[node->first_parameter];
            use.op->accumulate(&use, error, own);
            for (int i = 0; i < node->parameter_count; i++)
                sums[i] = pla_add(program, sums[i], own[i]);
        }
        error = use.op->send_back(&use, error, &feedback[node->first_parameter]);
    }
    if (errors)
        errors->at[site - 1] = pla_add(program, errors->at[site - 1], error);
}
