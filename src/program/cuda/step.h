/* A plan made ready on the device: its kernels loaded, and its memory laid out. */
#ifndef PLA_PROGRAM_CUDA_STEP_H
#define PLA_PROGRAM_CUDA_STEP_H

#include "program/cuda/cudnn.h"
#include "program/cuda/gpu.h"
#include "program/cuda/plan.h"

typedef struct {
    pla_gpu gpu;
    pla_gpu_plan plan;
    pla_cudnn *cudnn;  /* NULL unless it is needed */
    CUmodule *modules; /* [plan.kernel_count] */
    char *memory;
    pla_gpu_port port;
    size_t chunk_steps, tally_count; /* what the port has room for */
} pla_gpu_step;

/* `step` starts zeroed but for its open `gpu` and its plan's program. */
pla_status pla_gpu_step_prepare(pla_gpu_step *step, pla_error *error);

/* Frees what is on the device. */
void pla_gpu_step_unload(pla_gpu_step *step);

/* Sends the external tensors to the device, or fetches those that the step changes. */
pla_status pla_gpu_step_exchange(pla_gpu_step *step, bool fetch, pla_error *error);

/* Puts a launch that is no mark on the stream.  */
pla_status pla_gpu_step_launch(pla_gpu_step *step, const pla_gpu_launch *launch, int batch,
                               pla_error *error);

pla_status pla_gpu_kernel_of(const pla_gpu_step *step, const pla_gpu_launch *launch,
                             CUfunction *kernel, pla_error *error);

/* Where a stage finds the tensor; NULL if it is absent. */
float *pla_gpu_address(const pla_gpu_step *step, const pla_gpu_stage *stage, pla_tensor tensor);

#endif
