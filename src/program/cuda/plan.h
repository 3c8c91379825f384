/* A program as the GPU runs it: a list of stages, each of which is one launch. Making the plan
 * needs no device. */
#ifndef PLA_PROGRAM_CUDA_PLAN_H
#define PLA_PROGRAM_CUDA_PLAN_H

#include "program/calls.h"
#include "program/cuda/arguments.h"

enum { PLA_STAGE_CALLS = 16 };

typedef enum {
    PLA_STAGE_TILES,  /* a block for each tile: perhaps a product, then element-wise calls */
    PLA_STAGE_ROWS,   /* a warp for each row: a total, or a wide log-softmax */
    PLA_STAGE_CUBLAS, /* a large product */
    PLA_STAGE_MARK,   /* an end of a loop that was too long to write out */
} pla_gpu_stage_kind;

/* How a stage deals with one tensor. */
typedef struct {
    pla_tensor tensor;
    bool loaded; /* each thread starts by reading an element */
    bool shared; /* threads read elements other than their own, so the stage must not write it */
    bool written;
} pla_gpu_access;

typedef struct {
    pla_gpu_stage_kind kind;
    pla_call calls[PLA_STAGE_CALLS];
    pla_gpu_access accesses[PLA_STAGE_TENSORS];
    int call_count, access_count;
    bool tallies;
    int tile_rows, tile_columns; /* what one block covers */
    int kernel;                  /* its number in the source; stages that are alike share one */
} pla_gpu_stage;

typedef struct {
    pla_program program;
    pla_tensor step; /* counts the steps of a chunk */
    pla_gpu_stage *stages;
    int stage_count, kernel_count;
    bool *in_memory; /* [tensors]: the others are constants, or never leave the registers */
} pla_gpu_plan;

/* lower.c: rewrites the program in the calls that stages are made of, or refuses it. */
pla_status pla_gpu_lower(pla_gpu_plan *plan, pla_error *error);

/* stages.c: groups the calls, for a device with that many multiprocessors. False if memory ran out.
 */
bool pla_gpu_form_stages(pla_gpu_plan *plan, int processors);

/* Frees its program, too. */
void pla_gpu_plan_free(pla_gpu_plan *plan);

/* Whether two stages must run in the order of the list. */
bool pla_gpu_stages_conflict(const pla_gpu_stage *a, const pla_gpu_stage *b);

/* The tensor's place in the stage's `accesses`, or `access_count`. */
int pla_gpu_access_index(const pla_gpu_stage *stage, pla_tensor tensor);

/* Of a product, at the full batch; 0 for any other call. */
double pla_gpu_multiply_adds(const pla_program *program, const pla_call *call);

size_t pla_gpu_stage_blocks(const pla_gpu_plan *plan, const pla_gpu_stage *stage, int batch);

/* write.c: the CUDA source of the stages' kernels, or NULL if memory ran out. Call `free`. */
#define PLA_KERNEL_NAME "kernel%d"
char *pla_gpu_write_kernels(pla_gpu_plan *plan);

static inline bool pla_is_generated(const pla_gpu_stage *stage) {
    return stage->kind == PLA_STAGE_TILES || stage->kind == PLA_STAGE_ROWS;
}

/* Constants and fed scalars have no address. */
static inline bool pla_is_immediate(const pla_tensor_info *tensor) {
    return tensor->lifetime == PLA_CONSTANT || tensor->lifetime == PLA_FED;
}

#endif
