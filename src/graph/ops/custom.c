/* y = f(x), element by element, where the user gave f and its slope as formulas. */
#include "base/status.h"
#include "graph/op.h"
#include "program/expression.h"

static pla_tensor at(const pla_use *use, const char *formula, pla_tensor x) {
    return pla_checked_expression(use->program, formula, x, PLA_NONE);
}

static pla_tensor predict(const pla_use *use) {
    const pla_custom *f = use->op->details;
    return at(use, f->value, use->input);
}

static pla_tensor predict_change(const pla_use *use, pla_tensor move) {
    const pla_custom *f = use->op->details;
    pla_program *program = use->program;
    pla_tensor midpoint = pla_checked_expression(program, "x + 0.5 * y", use->input, move);
    pla_tensor difference =
        pla_subtract(program, at(use, f->value, pla_add(program, use->input, move)), use->output);
    return PLA_MAP(program, PLA_ANY_CHANGE, .in = {move, at(use, f->slope, midpoint), difference});
}

static pla_tensor send_back(const pla_use *use, pla_tensor error, pla_tensor feedback) {
    (void)feedback;
    const pla_custom *f = use->op->details;
    return PLA_MAP(use->program, PLA_MULTIPLY, .in = {error, at(use, f->slope, use->input)});
}

pla_status pla_custom_op(const char *text, pla_arena *memory, const pla_op **made,
                         pla_error *error) {
    pla_op *op = pla_arena_array(memory, 1, sizeof *op);
    pla_custom *f = pla_arena_array(memory, 1, sizeof *f);
    if (!op || !f)
        return PLA_OUT_OF_MEMORY(error);
    PLA_TRY(pla_custom_parse(text, 1, memory, f, error));
    *op = (pla_op){f->text, .predict = predict, .details = f};
    if (f->slope) {
        op->has = PLA_NEEDS_SLOPES;
        op->predict_change = predict_change;
        op->send_back = send_back;
    }
    *made = op;
    return PLA_OK;
}
