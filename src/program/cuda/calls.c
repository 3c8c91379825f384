#include "program/cuda/calls.h"

/* cuBLAS takes a product of this many multiply-adds, where its faster loop is worth more than a
 * launch saved, unless the sums are so short that only memory counts. It also takes sums so long
 * that they must be split between blocks. */
#define LARGE_PRODUCT 2e8
enum { SHORT_DEPTH = 32, LONG_DEPTH = 4096 };

/* In a statement, these stand for parts of the call:
 *   $o $x $y $z $p $q $r   the thread's elements of the result and the operands
 *   $O $X $Y $Z $P $Q $R   the same tensors in memory
 *   $w window   $c copying   $t the scan's round   $f formula   $m form   $h pooling
 *   $d depth   $n times   $s source   $i its place in the stage   $e the turns that it can load
 * early */
#define EACH(value) "$o = tile.each(AT(" value "))"

static const pla_gpu_traits traits[PLA_GPU_CALL_KINDS] = {
    [PLA_CALL_MAP] = {"$o = tile.map<$f>($x, $y, $z, $p, $q, $r)", .by_element = true},
    [PLA_CALL_PRODUCT] = {"$o = tile.add_up<$m>(sum$i, $Y)",
                          .early = "const auto held$i = tile.hold<$e, $m>($Y)",
                          .opening = "const Square sum$i = tile.multiply<$d, $m>($X, $Y, held$i)",
                          .cooperates = true},
    [PLA_CALL_LOG_SOFTMAX] = {"$o = tile.log_softmax($x)", .by_element = true, .cooperates = true},
    [PLA_CALL_TRANSPOSE] = {"$o = tile.each_turned(AT($X(column, row)))", .cooperates = true},
    [PLA_CALL_THIN] = {.statement = EACH("thinned(row, column, $X)")},
    [PLA_CALL_TOTAL] = {"totals_of_rows(block, $X, $O)", .stage = PLA_STAGE_ROWS,
                        .over_input = true},
    [PLA_CALL_TOP] = {"tops_of_rows(block, $X, $O, $n)", .stage = PLA_STAGE_ROWS},

    [PLA_CALL_FEED] = {EACH("fed(a.port, column)"), .uses_port = true},
    [PLA_CALL_GATHER] = {EACH("gathered(row, column, $O, a.port, $s, $P)"), .uses_port = true},
    [PLA_CALL_MASK] = {EACH("is_real(row, $O, a.port, $s, $P, $Q, $R)"), .uses_port = true},
    [PLA_CALL_NOISE] = {EACH("noise(row, column, $O, a.port, $s, $P)"), .uses_port = true},
    [PLA_CALL_SCATTER] = {"tile.store($x, results_like($X, a.port))", .by_element = true,
                          .over_input = true, .uses_port = true},
    [PLA_CALL_TALLY] = {"tile.tally(a.port, $x)", .by_element = true, .over_input = true},

    [PLA_CALL_COPY] = {.statement = EACH("copied(row, column, $c.from, $c.pieces, $t, $X)")},
    [PLA_CALL_PUT] = {"tile.put($x, AT(copied(row, column, $c.to, $c.pieces, $t, $O)))",
                      .by_element = true, .over_input = true},
    [PLA_CALL_POOL] = {.statement = EACH("pooled(row, column, $w, $h, $X, $Y, $Z, $P)")},
    [PLA_CALL_UNPOOL] = {.statement = EACH("unpooled(row, column, $w, $X, $Y, $P)")},
    [PLA_CALL_UNFOLD] = {.statement = EACH("unfolded(row, column, $w, $X)")},
    [PLA_CALL_FOLD] = {.statement = EACH("folded(row, column, $w, $X)")},

    [PLA_CALL_TO_PLANES] = {"tile.put_turned($x, AT(in_planes(row, column, $X, $n, $O)))",
                            .by_element = true, .over_input = true, .cooperates = true},
    [PLA_CALL_FROM_PLANES] = {"$o = tile.each_turned(AT(in_planes(row, column, $O, $n, $X)))",
                              .cooperates = true},
    [PLA_CALL_CUDNN] = {.stage = PLA_STAGE_CUDNN},

    [PLA_CALL_INPUT_SPECTRA] = {"input_spectra(block, $w, $X, $O)", .stage = PLA_STAGE_SPECTRA},
    [PLA_CALL_ERROR_SPECTRA] = {"error_spectra(block, $w, $X, $O)", .stage = PLA_STAGE_SPECTRA},
    [PLA_CALL_WEIGHT_SPECTRA] = {"weight_spectra(block, $n, $X, $O)", .stage = PLA_STAGE_SPECTRA},
    [PLA_CALL_SPECTRAL_PRODUCT] = {.stage = PLA_STAGE_CUBLAS},
    [PLA_CALL_ADD_SPECTRA] = {.statement = EACH("added_spectra(row, column, $n, $X)")},
    [PLA_CALL_FROM_SPECTRA] = {.statement = "$o = from_spectra(tile, $X)"},
    [PLA_CALL_CHANGE_FROM_SPECTRA] = {"change_from_spectra(block, $X, $O)",
                                      .stage = PLA_STAGE_SPECTRA, .over_input = true},

    [PLA_CALL_REPEAT] = {.stage = PLA_STAGE_MARK},
    [PLA_CALL_EXIT] = {.stage = PLA_STAGE_MARK},
    [PLA_CALL_END] = {.stage = PLA_STAGE_MARK},
};

int pla_gpu_depth(const pla_program *program, const pla_call *product, int batch) {
    int depth = pla_depth(program, product);
    return depth < 0 ? -depth * batch : depth;
}

static bool is_for_cublas(const pla_program *program, const pla_call *product) {
    int depth = pla_gpu_depth(program, product, program->batch);
    return !pla_is_immediate(&program->tensors[product->in[0]]) && depth > SHORT_DEPTH &&
           (depth >= LONG_DEPTH || pla_multiply_adds(program, product) >= LARGE_PRODUCT);
}

pla_gpu_traits pla_gpu_traits_of(const pla_program *program, const pla_call *call) {
    if (call->kind == PLA_CALL_PRODUCT && is_for_cublas(program, call))
        return (pla_gpu_traits){.stage = PLA_STAGE_CUBLAS};
    if (call->kind == PLA_CALL_LOG_SOFTMAX && program->tensors[call->out].columns > PLA_NARROW)
        return (pla_gpu_traits){"log_softmax_of_rows(block, $X, $O)", .stage = PLA_STAGE_ROWS};
    return traits[call->kind];
}

const pla_tensor_info *pla_gpu_extent(const pla_program *program, const pla_call *call) {
    return &program->tensors[traits[call->kind].over_input ? call->in[0] : call->out];
}
