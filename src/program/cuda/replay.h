/* A step, captured for one size of batch. It is one CUDA graph, unless a loop was too long to write
 * out: then the parts before, within and after the loop are a graph each. */
#ifndef PLA_PROGRAM_CUDA_REPLAY_H
#define PLA_PROGRAM_CUDA_REPLAY_H

#include "program/cuda/step.h"

typedef struct {
    CUgraphExec graph;
    int times; /* if a loop starts after the graph, its rounds; 0 if a loop or the step ends */
} pla_gpu_part;

/* A zeroed struct has captured nothing. */
typedef struct {
    int batch;
    pla_gpu_part *parts;
    int part_count;
} pla_gpu_replay;

/* Does nothing if `replay` is for that batch already. */
pla_status pla_gpu_replay_capture(pla_gpu_replay *replay, pla_gpu_step *step, int batch,
                                  pla_error *error);
pla_status pla_gpu_replay_launch(const pla_gpu_replay *replay, CUstream stream, pla_error *error);
void pla_gpu_replay_free(pla_gpu_replay *replay);

#endif
