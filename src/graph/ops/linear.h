/* What dense layers and convolutions share: y = scale (x W) + b. */
#ifndef PLA_GRAPH_OPS_LINEAR_H
#define PLA_GRAPH_OPS_LINEAR_H

#include "graph/builder.h"

enum { PLA_WEIGHT, PLA_BIAS };

/* Reads the options `bias`, `scale` and `init`, and appends the node with its weights. */
void pla_append_linear(pla_graph_builder *builder, pla_node node, int inputs, bool bias,
                       const char *init);

/* scale × product + bias */
pla_tensor pla_scaled(const pla_use *use, pla_tensor product, pla_tensor bias);

static inline pla_tensor pla_bias_of(const pla_use *use) {
    return use->node->parameter_count > PLA_BIAS ? use->weights[PLA_BIAS] : PLA_NONE;
}

/* The right side of the product that takes an error back. */
static inline pla_tensor pla_way_back(const pla_use *use, pla_product_form *form) {
    *form = use->feedback[PLA_WEIGHT] ? PLA_PLAIN : PLA_RIGHT_TRANSPOSED;
    return use->feedback[PLA_WEIGHT] ? use->feedback[PLA_WEIGHT] : use->weights[PLA_WEIGHT];
}

/* Sets both changes, given xᵀ error. */
void pla_linear_changes(const pla_use *use, pla_tensor product, pla_tensor error,
                        pla_tensor *changes);

#endif
