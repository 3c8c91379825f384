/* A step as one CUDA graph, for one size of batch. */
#ifndef PLA_PROGRAM_CUDA_REPLAY_H
#define PLA_PROGRAM_CUDA_REPLAY_H

#include "program/cuda/step.h"

/* A zeroed struct has captured nothing. */
typedef struct {
    int batch;
    CUgraphExec graph;
} pla_gpu_replay;

/* Does nothing if `replay` is for that batch already. */
pla_status pla_gpu_replay_capture(pla_gpu_replay *replay, pla_gpu_step *step, int batch,
                                  pla_error *error);
void pla_gpu_replay_free(pla_gpu_replay *replay);

#endif
