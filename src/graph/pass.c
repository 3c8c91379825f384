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
    return (pla_use){pass->net->program, node->op, pass->values[node->input], pass->values[index],
                     &pass->net->weights[node->first_parameter]};
}

static void predict_site(pla_pass *pass, int site) {
    const int *sites = pass->net->graph->sites;
    for (int node = sites[site - 1] + 1; node <= sites[site]; node++) {
        pla_use use = use_of(pass, node);
        pass->values[node] = use.op->predict(&use);
    }
    pass->predictions[site] = pass->values[sites[site]];
}

void pla_pass_start(pla_pass *pass, const pla_net *net, const pla_tensor *values) {
    *pass = (pla_pass){.net = net};
    for (int site = 1; site < net->graph->site_count; site++) {
        if (values[site - 1])
            pass->values[net->graph->sites[site - 1]] = values[site - 1];
        predict_site(pass, site);
    }
}

void pla_pass_move(pla_pass *pass, const pla_pass *base, const pla_tensor *moves) {
    const pla_graph *graph = base->net->graph;
    *pass = *base;
    for (int site = 1; site < graph->site_count; site++) {
        int node = graph->sites[site - 1];
        pass->values[node] = pla_add(base->net->program, base->values[node], moves[site - 1]);
        if (moves[site - 1])
            predict_site(pass, site);
    }
}

int pla_layer_node(const pla_graph *graph, int site) {
    int node = graph->sites[site];
    while (!graph->nodes[node].layer)
        node--;
    return node;
}

const pla_op *pla_op_without_slope(const pla_graph *graph, int first, int last) {
    for (int node = last; node > first; node--)
        if (!(graph->nodes[node].op->has & PLA_NEEDS_SLOPES))
            return graph->nodes[node].op;
    return NULL;
}

pla_tensor pla_pass_change(const pla_pass *base, int site, pla_tensor move) {
    const int *sites = base->net->graph->sites;
    for (int node = sites[site - 1] + 1; move && node <= sites[site]; node++) {
        pla_use use = use_of(base, node);
        move = use.op->predict_change(&use, move);
    }
    return move;
}

pla_tensor pla_pass_send_back(const pla_pass *pass, int first, int last, pla_tensor error,
                              pla_tensor feedback) {
    for (int node = last; error && node > first; node--) {
        pla_use use = use_of(pass, node);
        error = use.op->send_back(&use, error, feedback);
    }
    return error;
}

void pla_pass_accumulate(const pla_pass *pass, int node, pla_tensor error,
                         pla_tensor changes[PLA_MOST_PARAMETERS]) {
    pla_use use = use_of(pass, node);
    use.op->accumulate(&use, error, changes);
}
