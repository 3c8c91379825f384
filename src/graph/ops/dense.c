/* y = x W + b, with W [inputs, units], at each step of a sequence. An embedding is that of symbols,
 * which are one-hot, so the product only looks up a row. */
#include "graph/ops/linear.h"

static void append(pla_graph_builder *b, const pla_op *op, bool bias, const char *init) {
    pla_node node = pla_node_for(b, op);
    int inputs = node.shape.channels;
    node.shape.channels = pla_size_argument(b, "its size", 0);
    pla_append_linear(b, node, inputs, bias, init);
}

static void build_dense(pla_graph_builder *b, const pla_op *op) {
    if (pla_current(b)->shape.kind == PLA_IMAGE)
        pla_build(b, b->current, "flatten");
    append(b, op, true, NULL);
}

static void build_embedding(pla_graph_builder *b, const pla_op *op) {
    if (!pla_current(b)->shape.symbols)
        pla_complain(
            b, "it reads symbols, such as the characters of a text, but its input is %s of numbers",
            pla_describe(pla_current(b)->shape).text);
    append(b, op, false, "normal:1");
}

static pla_tensor times_weight(const pla_use *use, pla_tensor x) {
    return pla_product(use->program, PLA_PLAIN, x, use->weights[PLA_WEIGHT], PLA_NONE);
}

static pla_tensor predict(const pla_use *use) {
    return pla_scaled(use, times_weight(use, use->input), pla_bias_of(use));
}

static pla_tensor predict_change(const pla_use *use, pla_tensor move, pla_tensor other_move) {
    (void)other_move;
    return pla_scaled(use, times_weight(use, move), PLA_NONE);
}

static pla_tensor send_back(const pla_use *use, pla_tensor error, int side) {
    (void)side;
    pla_product_form form;
    pla_tensor right = pla_way_back(use, &form);
    return pla_scaled(use, pla_product(use->program, form, error, right, PLA_NONE), PLA_NONE);
}

static void accumulate(const pla_use *use, pla_tensor error, pla_tensor *changes) {
    pla_linear_changes(use,
                       pla_product(use->program, PLA_LEFT_TRANSPOSED, use->input, error, PLA_NONE),
                       error, changes);
}

#define FUNCTIONS                                                                                  \
    PLA_MAKES_LAYER, .predict = predict, .predict_change = predict_change, .send_back = send_back, \
                     .accumulate = accumulate

const pla_op pla_op_dense = {"dense", build_dense, FUNCTIONS};
const pla_op pla_op_embedding = {"embedding", build_embedding, FUNCTIONS};
