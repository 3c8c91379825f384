/* What the host hands to a kernel. Both sides compile this file; all pointers are the device's. */
#ifndef PLA_PROGRAM_CUDA_ARGUMENTS_H
#define PLA_PROGRAM_CUDA_ARGUMENTS_H

#include "kernels/source.h"

enum {
    PLA_BLOCK_THREADS = 256,
    PLA_BLOCK_WARPS = PLA_BLOCK_THREADS / 32,
    PLA_NARROW = 16,       /* the columns of the narrowest tile */
    PLA_STAGE_TENSORS = 32 /* the most that one kernel deals with */
};

/* The world outside the step, for a chunk of steps. */
typedef struct {
    pla_source *sources;
    unsigned *rows;  /* [steps, full_batch] */
    float *scalars;  /* [steps, PLA_FED_SCALARS] */
    float *results;  /* [steps, full_batch, columns] */
    double *tallies; /* one for each warp of a kernel */
    float *step;     /* the running step's place in the chunk */
    int full_batch;
} pla_gpu_port;

typedef struct {
    pla_gpu_port port;
    int batch; /* the rows of this step */
    float *at[PLA_STAGE_TENSORS];
} pla_gpu_arguments;

#endif
