/* y = f(x), element by element, where the user gave f and its slope as formulas. */
#include "graph/builder.h"
#include "program/expression.h"

static pla_tensor at(const pla_use *use, const char *formula, pla_tensor x) {
    return PLA_COMPUTE(use->program, formula, x);
}

static pla_tensor predict(const pla_use *use) {
    const pla_custom *f = use->node->op->details;
    return at(use, f->value, use->input);
}

static pla_tensor predict_change(const pla_use *use, pla_tensor move, pla_tensor other_move) {
    (void)other_move;
    const pla_custom *f = use->node->op->details;
    pla_program *program = use->program;
    pla_tensor midpoint = PLA_COMPUTE(program, "x + 0.5 * y", use->input, move);
    pla_tensor difference =
        pla_subtract(program, at(use, f->value, pla_add(program, use->input, move)), use->output);
    return PLA_MAP(program, PLA_ANY_CHANGE, .in = {move, at(use, f->slope, midpoint), difference});
}

static pla_tensor send_back(const pla_use *use, pla_tensor error, int side) {
    (void)side;
    const pla_custom *f = use->node->op->details;
    return PLA_MAP(use->program, PLA_MULTIPLY, .in = {error, at(use, f->slope, use->input)});
}

void pla_build_custom(pla_graph_builder *b, const char *text) {
    pla_op *op = pla_arena_array(b->memory, 1, sizeof *op);
    pla_custom *f = pla_arena_array(b->memory, 1, sizeof *f);
    if (!op || !f)
        (void)PLA_OUT_OF_MEMORY(&b->failure);
    if (!op || !f || pla_has_failed(b) ||
        pla_custom_parse(text, 1, b->memory, f, &b->failure) != PLA_OK)
        return;
    *op = (pla_op){f->text, .role = PLA_ACTIVATES, .takes_packed = true, .predict = predict,
                   .details = f};
    if (f->slope) {
        op->predict_change = predict_change;
        op->send_back = send_back;
    }
    pla_build_plain(b, op);
}
