/* The graph's ops, written into a program from one site to the next. */
#ifndef PLA_GRAPH_PASS_H
#define PLA_GRAPH_PASS_H

#include "graph/graph.h"

/* One tensor for each site, or for each node, or for each weight. All start as PLA_NONE. */
typedef struct {
    pla_tensor at[PLA_MOST_NODES + 1];
} pla_tensors;

/* A graph, with its weights as tensors of a program. */
typedef struct {
    pla_program *program;
    const pla_graph *graph;
    pla_tensor weights[PLA_MOST_NODES * PLA_MOST_PARAMETERS];
} pla_net;

/* `weights` has a view for each of the graph's parameters. */
void pla_net_start(pla_net *net, pla_program *program, const pla_graph *graph,
                   const pla_view *weights);

/* The values of all nodes, under one setting of the sites. */
typedef struct {
    const pla_net *net;
    pla_tensors values;
} pla_pass;

/* Each site takes the value that the one before predicts for it. */
pla_pass pla_forward(const pla_net *net, pla_tensor input);

/* Each site takes its value in `base` plus its entry in `moves`. */
pla_pass pla_moved(const pla_pass *base, const pla_tensors *moves);

static inline pla_tensor pla_site_value(const pla_pass *pass, int site) {
    return pass->values.at[pass->net->graph->sites[site]];
}

/* How the prediction of `site` changes from that in `base` when the sites move by `moves`. It is
 * accurate relative to the moves, however small they are beside the values. */
pla_tensor pla_predict_change(const pla_pass *base, int site, const pla_tensors *moves);

/* Sends the error of `site` back through its ops, and adds what arrives to `errors` at the site
 * before. `feedback` has an entry for each weight. Adds each weight's change to `changes`, unless
 * that is NULL. */
void pla_go_back(const pla_pass *pass, int site, pla_tensor error, const pla_feedback *feedback,
                 pla_tensors *errors, pla_tensor *changes);

#endif
