/* The graph's ops, written into a program from one site to the next. */
#ifndef PLA_GRAPH_PASS_H
#define PLA_GRAPH_PASS_H

#include "graph/graph.h"

/* A graph, with its weights as tensors of a program. */
typedef struct {
    pla_program *program;
    const pla_graph *graph;
    pla_tensor weights[PLA_MOST_NODES * PLA_MOST_PARAMETERS];
} pla_net;

/* `weights` has a view for each of the graph's parameters. */
void pla_net_start(pla_net *net, pla_program *program, const pla_graph *graph,
                   const pla_view *weights);

/* The values of all nodes, under one setting of the sites. Those that no one reads cost nothing. */
struct pla_pass {
    const pla_net *net;
    pla_tensor values[PLA_MOST_NODES + 1];      /* of each node */
    pla_tensor predictions[PLA_MOST_NODES + 1]; /* of each site, by the one before */
};

/* Each site but the last has its entry in `values`, or where that is PLA_NONE, its prediction. */
void pla_pass_start(pla_pass *pass, const pla_net *net, const pla_tensor *values);

/* Each site but the last has its value in `base` plus its entry in `moves`. */
void pla_pass_move(pla_pass *pass, const pla_pass *base, const pla_tensor *moves);

/* The node that has the site's weights. Its input is the activity of the site before. */
int pla_layer_node(const pla_graph *graph, int site);

/* The first op from node `last` back to just after node `first` that has no slope, or NULL. */
const pla_op *pla_op_without_slope(const pla_graph *graph, int first, int last);

/* How the prediction of `site` changes when the site before moves. It is accurate relative to the
 * move, however small that is beside the values. */
pla_tensor pla_pass_change(const pla_pass *base, int site, pla_tensor move);

/* From the error of node `last` to that of node `first`. */
pla_tensor pla_pass_send_back(const pla_pass *pass, int first, int last, pla_tensor error,
                              pla_tensor feedback);

/* The changes of a node's weights, from its error. */
void pla_pass_accumulate(const pla_pass *pass, int node, pla_tensor error,
                         pla_tensor changes[PLA_MOST_PARAMETERS]);

#endif
