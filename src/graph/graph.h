/* A network's description: its nodes in order, their widths, and the shapes of their weights. */
#ifndef PLA_GRAPH_GRAPH_H
#define PLA_GRAPH_GRAPH_H

#include "base/arena.h"
#include "graph/op.h"

enum { PLA_MOST_NODES = 512, PLA_MOST_UNITS = 1 << 24 };

typedef struct {
    const pla_op *op; /* NULL for node 0, the input */
    int input;        /* the node that it reads */
    int width;
    int layer; /* counts the nodes that have weights, from 1; else 0 */
    int first_parameter, parameter_count;
} pla_node;

typedef struct {
    const char *name; /* such as "layer2.weight" */
    int layer;
    pla_parameter_shape shape;
} pla_parameter;

/* Sites are the layers as a neuroscientist counts them: the input, each hidden layer before its
 * activation, and the output. Site s ends the run of nodes that starts after site s − 1. */
typedef struct {
    pla_node *nodes;
    pla_parameter *parameters;
    int *sites; /* their nodes */
    int node_count, parameter_count, site_count;
    const char *text; /* in full: reading it again gives this graph */
} pla_graph;

/* Reads a description such as "dense 128, relu" (see pla_model_options), into `memory`. */
pla_status pla_graph_parse(const char *text, int inputs, int outputs, pla_arena *memory,
                           pla_graph *graph, pla_error *error);

#endif
