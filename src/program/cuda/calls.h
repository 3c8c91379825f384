/* The calls that only the GPU has, and what its planner knows about each kind. */
#ifndef PLA_PROGRAM_CUDA_CALLS_H
#define PLA_PROGRAM_CUDA_CALLS_H

#include "program/calls.h"
#include "program/cuda/arguments.h"

/* They go on from pla_call_kind. After lowering, a PLA_CALL_PRODUCT is bare: it has no window, no
 * factor and nothing added. A PLA_CALL_COPY fills its result. */
enum {
    PLA_CALL_FEED = 32, /* the step's fed scalars, as a row */
    PLA_CALL_PUT,       /* a copy of all of in[0] to a part of `out` */
    PLA_CALL_THIN,      /* the sums of each PLA_THINNING rows */
    PLA_CALL_UNFOLD,
    PLA_CALL_FOLD,
    /* Planes are [samples, channels, positions] without padding, as cuDNN has them. A weight is
     * one sample, with `times` taps. */
    PLA_CALL_TO_PLANES,
    PLA_CALL_FROM_PLANES,
    /* A product through a window, with `times` filters. Of the planes of the picture in[0], the
     * weight in[1] and the error in[2], it finds the one that is absent. */
    PLA_CALL_CUDNN,
    /* Spectra have PLA_SPECTRUM rows for each patch of a picture, or each input of a weight. */
    PLA_CALL_INPUT_SPECTRA,
    PLA_CALL_ERROR_SPECTRA,
    PLA_CALL_WEIGHT_SPECTRA,   /* with `times`, of the mirrored window */
    PLA_CALL_SPECTRAL_PRODUCT, /* of `times` pairs of matrices, whose rows alternate */
    PLA_CALL_ADD_SPECTRA,      /* each `times` of them */
    PLA_CALL_FROM_SPECTRA,
    PLA_CALL_CHANGE_FROM_SPECTRA,
    PLA_GPU_CALL_KINDS
};

typedef enum {
    PLA_STAGE_TILES,   /* a block for each tile, whose elements stay in registers between calls */
    PLA_STAGE_ROWS,    /* one call, with a warp for each row */
    PLA_STAGE_SPECTRA, /* one call, with a thread for each spectrum */
    PLA_STAGE_CUBLAS,
    PLA_STAGE_CUDNN,
    PLA_STAGE_MARK, /* the start, an exit or the end of a loop that was not written out */
} pla_gpu_stage_kind;

typedef struct {
    /* Its statement in a kernel, as write.c fills it in; NULL if it has none. */
    const char *statement;
    pla_gpu_stage_kind stage;
    /* Statements that go before the kernel's wait, and before all the calls of the stage. */
    const char *early, *opening;
    bool by_element; /* a thread reads only its own elements of the operands */
    bool over_input; /* the threads are laid over in[0], and write wherever they must */
    bool cooperates; /* the threads of a tile exchange values */
    bool uses_port;  /* and so the step's place in its chunk */
} pla_gpu_traits;

pla_gpu_traits pla_gpu_traits_of(const pla_program *program, const pla_call *call);

/* The tensor that the threads are laid over. */
const pla_tensor_info *pla_gpu_extent(const pla_program *program, const pla_call *call);

/* The length of a product's sums at that batch. */
int pla_gpu_depth(const pla_program *program, const pla_call *product, int batch);

static inline bool pla_is_kind(const pla_call *call, int kind) {
    return (int)call->kind == kind;
}

static inline pla_call pla_call_on(int kind, pla_tensor x) {
    return (pla_call){(pla_call_kind)kind, .in = {x}};
}

/* Constants and fed scalars have no address of their own. */
static inline bool pla_is_immediate(const pla_tensor_info *tensor) {
    return tensor->lifetime == PLA_CONSTANT || tensor->lifetime == PLA_FED;
}

/* If so, by[0] is the round of its scan. */
static inline bool pla_ticks(const pla_call *call) {
    return (call->kind == PLA_CALL_COPY || pla_is_kind(call, PLA_CALL_PUT)) &&
           (call->copying.from.tick || call->copying.to.tick);
}

#endif
