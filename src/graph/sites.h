/* Which nodes are the layers. */
#ifndef PLA_GRAPH_SITES_H
#define PLA_GRAPH_SITES_H

#include "graph/builder.h"

/* Finishes a graph: refuses a branch that leads nowhere, finds the sites, and names the weights. */
void pla_find_sites(pla_graph_builder *builder);

/* The node after the activations that follow `node`. */
int pla_activity_node(const pla_graph *graph, int node);

/* The same, and after their pooling, for as long as nothing else reads on the way. */
int pla_node_after_activation(const pla_graph *graph, int node);

#endif
