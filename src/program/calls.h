/* Questions that the planner's passes ask about calls. */
#ifndef PLA_PROGRAM_CALLS_H
#define PLA_PROGRAM_CALLS_H

#include "program/program.h"

static inline bool pla_reads(const pla_call *call, pla_tensor tensor) {
    for (int i = 0; i < PLA_OPERANDS; i++)
        if (call->operands[i] == tensor)
            return tensor != PLA_NONE;
    return false;
}

static inline bool pla_is_loop_mark(const pla_call *call) {
    return call->kind == PLA_CALL_REPEAT || call->kind == PLA_CALL_END;
}

/* The other mark of the loop that starts or ends at `mark`. */
static inline int pla_other_mark(const pla_program *program, int mark) {
    pla_call_kind own = program->calls[mark].kind;
    for (int i = mark, open = 0;; i += own == PLA_CALL_REPEAT ? 1 : -1) {
        if (pla_is_loop_mark(&program->calls[i]))
            open += program->calls[i].kind == own ? 1 : -1;
        if (open == 0)
            return i;
    }
}

/* The tensor whose rows and columns a call runs over. */
static inline const pla_tensor_info *pla_extent(const pla_program *program, const pla_call *call) {
    bool by_result = call->out && call->kind != PLA_CALL_TOTAL;
    return &program->tensors[by_result ? call->out : call->in[0]];
}

static inline bool pla_same_shape(const pla_tensor_info *a, const pla_tensor_info *b) {
    return a->rows == b->rows && a->columns == b->columns;
}

/* The length of a product's sums; may be PLA_BATCH. */
static inline int pla_depth(const pla_program *program, const pla_call *product) {
    return product->form == PLA_LEFT_TRANSPOSED ? program->tensors[product->in[1]].rows
                                                : program->tensors[product->in[0]].columns;
}

/* For a pass that rewrites the list: takes the calls out, to be emitted again and freed. */
static inline pla_program pla_take_calls(pla_program *program) {
    pla_program taken = {.calls = program->calls, .call_count = program->call_count};
    program->calls = NULL;
    program->call_count = program->call_room = 0;
    return taken;
}

#endif
