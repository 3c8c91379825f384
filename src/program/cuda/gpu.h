/* The device: its context, its one stream, its memory and cuBLAS. */
#ifndef PLA_PROGRAM_CUDA_GPU_H
#define PLA_PROGRAM_CUDA_GPU_H

#include <cublas_v2.h>
#include <cuda.h>

#include "base/status.h"

typedef struct {
    CUdevice device;
    CUcontext context;
    CUstream stream;
    int processors, architecture; /* the compute capability times ten */
    cublasHandle_t cublas;        /* NULL until it is started */
    char *workspace;              /* cuBLAS's */
} pla_gpu;

pla_status pla_driver_status(CUresult result, const char *function, pla_error *error);
pla_status pla_cublas_status(cublasStatus_t result, const char *function, pla_error *error);

/* These call `function`, and return from the caller, through its `error`, if that fails. */
#define PLA_DRIVER(function, ...)                                                                  \
    PLA_TRY(pla_driver_status(function(__VA_ARGS__), #function, error))
#define PLA_CUBLAS(function, ...)                                                                  \
    PLA_TRY(pla_cublas_status(function(__VA_ARGS__), #function, error))

/* Finds the first device that CUDA shows, and holds on to its context. */
pla_status pla_gpu_open(pla_gpu *gpu, pla_error *error);

/* All other calls go between these two, which leave the thread's own context as it was. Leaving
 * waits for the stream, and passes on `status` if that is a failure. */
pla_status pla_gpu_enter(pla_gpu *gpu, pla_error *error);
pla_status pla_gpu_leave(pla_gpu *gpu, pla_status status, pla_error *error);

/* In the place of the last pla_gpu_leave. */
void pla_gpu_close(pla_gpu *gpu);

/* Products that run side by side need a workspace each. */
pla_status pla_gpu_start_cublas(pla_gpu *gpu, int workspaces, pla_error *error);
pla_status pla_gpu_use_workspace(pla_gpu *gpu, int which, pla_error *error);

/* `what` names the memory's use in the message, if there is not enough. */
pla_status pla_gpu_allocate(size_t bytes, const char *what, char **memory, pla_error *error);
void pla_gpu_free(char *memory);

/* In the stream's order. Either end of a copy may be the host's. */
pla_status pla_gpu_copy(pla_gpu *gpu, void *to, const void *from, size_t bytes, pla_error *error);
pla_status pla_gpu_zero(pla_gpu *gpu, void *memory, size_t bytes, pla_error *error);

#endif
