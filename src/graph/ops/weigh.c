/* y = x * w, where w is not learned: dropout's draw, or what keeps a sequence's padding out. */
#include "graph/ops/window.h"
#include "program/expression.h"

enum { FACTORS };

static pla_tensor weighed(const pla_use *use, pla_tensor x) {
    return use->notes[FACTORS] ? PLA_MAP(use->program, PLA_MULTIPLY, .in = {x, use->notes[FACTORS]})
                               : x;
}

static pla_tensor predict_change(const pla_use *use, pla_tensor move, pla_tensor other_move) {
    (void)other_move;
    return weighed(use, move);
}

static pla_tensor send_back(const pla_use *use, pla_tensor error, int side) {
    (void)side;
    return weighed(use, error);
}

/* ---- Dropout: in training, w is 0 with the given chance, else 1 / (1 − chance) ---- */

static void build_dropout(pla_graph_builder *b, const pla_op *op) {
    pla_node node = pla_node_for(b, op);
    node.setting = pla_number_word(b, "the share to drop", pla_argument(b), 0.5, 0, 0.99);
    pla_append(b, node);
}

static pla_tensor drop(const pla_use *use) {
    pla_program *program = use->program;
    const pla_node *node = use->node;
    if (use->training) {
        pla_tensor noise =
            pla_noise(program, node->item, pla_node_positions(node), pla_node_columns(node));
        use->notes[FACTORS] = PLA_MAP(program, PLA_KEEP, .in = {noise},
                                      .by = {pla_constant(program, node->setting),
                                             pla_constant(program, 1 / (1 - node->setting))});
    }
    return weighed(use, use->input);
}

const pla_op pla_op_dropout = {"dropout",
                               build_dropout,
                               .takes_packed = true,
                               .predict = drop,
                               .predict_change = predict_change,
                               .send_back = send_back};

/* ---- Steps ---- */

/* 1 at each step that is real and has that many more after it. */
static pla_tensor real_steps(const pla_use *use, int more) {
    pla_clock clock = use->node->clock;
    clock.reach += more * clock.stride;
    return pla_real_steps(use->program, clock, use->node->shape.width, use->node->shape.channels);
}

static pla_tensor shares_of_mean(const pla_use *use, pla_tensor real) {
    const pla_shape shape = use->node->shape;
    const pla_window whole = pla_whole_window(shape);
    pla_tensor count = PLA_POOL(use->program, &whole, PLA_POOL_SUM, .in = {real}, .by = {PLA_ONE});
    pla_tensor share = PLA_COMPUTE(use->program, "1 / max(x, 1)", count);
    return PLA_COMPUTE(use->program, "x * y", real,
                       pla_reshape(use->program, share, shape.width, shape.channels));
}

static pla_tensor weigh_steps(const pla_use *use) {
    const pla_weighing_of_steps how = (pla_weighing_of_steps)use->node->setting;
    pla_tensor real = real_steps(use, 0);
    use->notes[FACTORS] = how == PLA_LAST_STEP
                              ? pla_subtract(use->program, real, real_steps(use, 1))
                          : how == PLA_MEAN_STEP ? shares_of_mean(use, real)
                                                 : real;
    return how == PLA_SINK_PADDING
               ? PLA_COMPUTE(use->program, "where(y, x, -1e30)", use->input, real)
               : weighed(use, use->input);
}

static const pla_op steps = {"steps", .predict = weigh_steps, .predict_change = predict_change,
                             .send_back = send_back};

void pla_append_weighing(pla_graph_builder *b, pla_weighing_of_steps how) {
    pla_node node = pla_node_for(b, &steps);
    node.setting = how;
    pla_append(b, node);
}
