/* Convolutions by cuDNN, which is loaded when a step first has one. */
#ifndef PLA_PROGRAM_CUDA_CUDNN_H
#define PLA_PROGRAM_CUDA_CUDNN_H

#include "program/cuda/calls.h"
#include "program/cuda/gpu.h"

typedef struct pla_cudnn pla_cudnn;

#define PLA_NO_CUDNN "cuda needs cuDNN 9 for a convolution this large, or else a smaller batch (%s)"

/* Call `pla_cudnn_free` on failure, too. */
pla_status pla_cudnn_start(CUstream stream, pla_cudnn **cudnn, pla_error *error);
void pla_cudnn_free(pla_cudnn *cudnn);

/* Makes room for a PLA_CALL_CUDNN at the full batch. All are expected before any is launched. */
pla_status pla_cudnn_expect(pla_cudnn *cudnn, const pla_call *call, int batch, pla_error *error);

/* `planes` are those of the picture, the weight and the error. */
pla_status pla_cudnn_launch(pla_cudnn *cudnn, const pla_call *call, int batch,
                            float *const planes[PLA_INPUTS], pla_error *error);

#endif
