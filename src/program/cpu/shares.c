/* The geometry of a call: what each thread touches of each tensor. */
#include "program/cpu/plan.h"

pla_axes pla_axes_of(const pla_program *program, const pla_call *call, int slot) {
    const pla_tensor_info *tensor = &program->tensors[pla_tensor_in(call, slot)];
    bool coefficient = slot >= PLA_INPUTS && slot != PLA_RESULT;
    if (coefficient || tensor->lifetime == PLA_CONSTANT ||
        (call->kind == PLA_CALL_TOTAL && slot == PLA_RESULT))
        return (pla_axes){PLA_WHOLE, PLA_WHOLE};
    if (call->kind == PLA_CALL_PRODUCT && slot == 0)
        return call->form == PLA_LEFT_TRANSPOSED ? (pla_axes){PLA_BY_DEPTH, PLA_BY_ROWS}
                                                 : (pla_axes){PLA_BY_ROWS, PLA_BY_DEPTH};
    if (call->kind == PLA_CALL_PRODUCT && slot == 1)
        return call->form == PLA_RIGHT_TRANSPOSED ? (pla_axes){PLA_BY_COLUMNS, PLA_BY_DEPTH}
                                                  : (pla_axes){PLA_BY_DEPTH, PLA_BY_COLUMNS};
    if (call->kind == PLA_CALL_TRANSPOSE && slot == 0)
        return (pla_axes){PLA_BY_COLUMNS, PLA_BY_ROWS};
    bool one_row_for_all = tensor->rows > 0 && tensor->rows != pla_extent(program, call)->rows;
    return (pla_axes){one_row_for_all ? PLA_WHOLE : PLA_BY_ROWS, PLA_BY_COLUMNS};
}

pla_split pla_touched(const pla_program *program, const pla_call *call, int slot) {
    pla_axes axes = pla_axes_of(program, call, slot);
    if (call->split == PLA_WHOLE)
        return PLA_WHOLE;
    if (call->split == axes.rows)
        return PLA_BY_ROWS;
    return call->split == axes.columns ? PLA_BY_COLUMNS : PLA_WHOLE;
}

/* A weight's rows are the columns of its input, so both are cut at the same whole units. */
pla_range pla_share(int size, int batch, int thread, int threads) {
    int unit = size < 0 ? -size : PLA_UNIT, total = size < 0 ? unit * batch : size;
    int each = unit * pla_units(pla_units(total, unit), threads);
    int first = pla_least(total, thread * each);
    return (pla_range){first, pla_least(each, total - first)};
}

/* Skipping costs a load for each multiply-add, where a tile shares each load among its rows. With
 * a batch of one or two there is little to share, and every zero saves a row of the weights. A
 * result of one vector would make each term wait for the last. */
bool pla_skips_zeros(const pla_program *program, const pla_call *product) {
    const pla_tensor_info *left = &program->tensors[product->in[0]];
    int least_terms = product->form == PLA_PLAIN ? 2 * PLA_UNIT + 1 : PLA_LEAST_SPARSE_TERMS;
    if (left->rows >= 0 || product->windowing || left->columns < least_terms ||
        product->form == PLA_RIGHT_TRANSPOSED)
        return false;
    bool is_narrow = program->tensors[product->out].columns <= PLA_UNIT;
    return (left->density < PLA_SPARSE && !is_narrow) ||
           (pla_rows_at(left, program->batch) <= 2 && product->form == PLA_PLAIN);
}
