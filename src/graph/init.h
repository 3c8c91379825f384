/* The first values of weights. */
#ifndef PLA_GRAPH_INIT_H
#define PLA_GRAPH_INIT_H

#include "base/random.h"
#include "graph/graph.h"

typedef struct {
    const struct pla_distribution *distribution;
    double size; /* the number after the colon, for those that take one */
} pla_init;

/* Reads "he", "uniform:0.3" and the like. */
pla_status pla_init_parse(const char *text, pla_init *init, pla_error *error);

/* Draws a matrix whose rows are its inputs and whose columns are its outputs. */
void pla_init_fill(const pla_init *init, pla_random stream, const pla_view *matrix);

/* Gives each of a graph's weights its first value, by `init` unless its op has its own way. */
void pla_init_weights(const pla_graph *graph, const pla_init *init, uint64_t seed,
                      const pla_view *weights);

#endif
