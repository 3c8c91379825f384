/* y = x at the K entries of each row that are largest in magnitude, else 0: the choice of greedy
 * coordinate descent. The winners are a layer, though they have no weights. */
#include "graph/builder.h"
#include "program/expression.h"

enum { CHOSEN };

static void build(pla_graph_builder *b, const pla_op *op) {
    pla_node node = pla_node_for(b, op);
    node.setting = pla_size_argument(b, "the number to keep", 1);
    pla_append(b, node);
}

static pla_tensor choose(const pla_use *use, pla_tensor x) {
    return pla_top(use->program, PLA_MAP(use->program, PLA_ABS, .in = {x}),
                   (int)use->node->setting);
}

static pla_tensor at_chosen(const pla_use *use, pla_tensor x, int side) {
    (void)side;
    return PLA_MAP(use->program, PLA_MULTIPLY, .in = {x, use->notes[CHOSEN]});
}

static pla_tensor predict(const pla_use *use) {
    use->notes[CHOSEN] = choose(use, use->input);
    return at_chosen(use, use->input, 0);
}

/* Δx c′ + x (c′ − c), for the choices c before the move and c′ after it. */
static pla_tensor predict_change(const pla_use *use, pla_tensor move, pla_tensor other_move) {
    (void)other_move;
    pla_program *program = use->program;
    pla_tensor chosen = choose(use, pla_add(program, use->input, move));
    return pla_add(program, PLA_MAP(program, PLA_MULTIPLY, .in = {move, chosen}),
                   PLA_COMPUTE(program, "x * (y - z)", use->input, chosen, use->notes[CHOSEN]));
}

const pla_op pla_op_largest = {"largest",
                               build,
                               PLA_MAKES_LAYER,
                               .predict = predict,
                               .predict_change = predict_change,
                               .send_back = at_chosen};
