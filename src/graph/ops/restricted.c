/* Dense layers without a bias, y = x W, that learn less than all of W. In `pruned` a weight that is
 * zero stays zero, so W is its own mask. In `fixed` no weight changes. */
#include "graph/ops/linear.h"

extern const pla_op pla_op_dense, pla_op_fixed;

static void build(pla_graph_builder *b, const pla_op *op) {
    if (pla_current(b)->shape.kind == PLA_IMAGE)
        pla_build(b, b->current, "flatten");
    pla_node node = pla_node_for(b, op);
    int inputs = node.shape.channels;
    node.shape.channels = pla_size_argument(b, "its size", 0);
    node.setting = 1; /* the scale of a dense layer */
    pla_give_parameter(b, &node,
                       (pla_parameter_shape){"weight", inputs, node.shape.channels,
                                             .measured = op == &pla_op_fixed});
    pla_append(b, node);
}

static pla_tensor predict(const pla_use *use) {
    return pla_op_dense.predict(use);
}

static pla_tensor predict_change(const pla_use *use, pla_tensor move, pla_tensor other_move) {
    return pla_op_dense.predict_change(use, move, other_move);
}

static pla_tensor send_back(const pla_use *use, pla_tensor error, int side) {
    return pla_op_dense.send_back(use, error, side);
}

static void accumulate(const pla_use *use, pla_tensor error, pla_tensor *changes) {
    if (use->node->op == &pla_op_fixed)
        return;
    pla_op_dense.accumulate(use, error, changes);
    changes[PLA_WEIGHT] = PLA_MAP(use->program, PLA_SHRINK_BACK,
                                  .in = {changes[PLA_WEIGHT], use->weights[PLA_WEIGHT]});
}

#define FUNCTIONS                                                                                  \
    build, PLA_MAKES_LAYER, .predict = predict, .predict_change = predict_change,                  \
                            .send_back = send_back, .accumulate = accumulate

const pla_op pla_op_pruned = {"pruned", FUNCTIONS};
const pla_op pla_op_fixed = {"fixed", FUNCTIONS};
