/* muPC (Innocenti, Achour and Buckley, 2025): a residual net whose scales keep predictive coding
 * stable at any depth. For `mupc N L`, with weights drawn from N(0, 1) and no biases:
 *
 *   z[1] = x W[1] / √inputs
 *   z[l] = z[l−1] + f(z[l−1]) W[l] / √(N L)
 *   z[L] = f(z[L−1]) W[L] / N                    the output layer */
#include <math.h>

#include "base/spelling.h"
#include "graph/builder.h"

static int layer(pla_graph_builder *b, int from, const char *item, double scale) {
    char number[PLA_NUMBER_BYTES];
    pla_format_number(scale, number);
    return pla_build(b, from, "%s bias=0 init=normal:1 scale=%s", item, number);
}

static void build(pla_graph_builder *b, const pla_op *op) {
    (void)op;
    const int width = pla_size_argument(b, "its width", 0),
              depth = pla_size_argument(b, "its depth", 0);
    const char *f = pla_text_option(b, "activation", "relu");
    const pla_op *activation;
    if (depth < 2)
        pla_complain(b, "its depth counts the output layer, and must be at least 2");
    if (pla_find_op(f, &activation, NULL) != PLA_OK || activation->role != PLA_ACTIVATES)
        pla_complain(b, "'%s' is no activation", f);
    char dense[32];
    (void)snprintf(dense, sizeof dense, "dense %d", width);
    const pla_shape shape = pla_current(b)->shape;
    int z = layer(b, b->current, dense,
                  1 / sqrt(shape.channels * (shape.kind == PLA_IMAGE ? pla_positions(shape) : 1.)));
    for (int l = 2; l < depth && !pla_has_failed(b); l++)
        z = pla_build(b, layer(b, pla_build(b, z, "%s", f), dense, 1 / sqrt((double)width * depth)),
                      "add #%d", z);
    layer(b, pla_build(b, z, "%s", f), "output", 1. / width);
}

const pla_op pla_op_mupc = {"mupc", .build = build};
