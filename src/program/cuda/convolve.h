/* Products through a window, rewritten in the GPU's own calls. */
#ifndef PLA_PROGRAM_CUDA_CONVOLVE_H
#define PLA_PROGRAM_CUDA_CONVOLVE_H

#include "program/cuda/plan.h"

enum { PLA_REMEMBERED = 128 };

/* A program, and the latest calls in it that rearranged an operand. A weight's spectra, say, then
 * serve all the rounds of a loop. */
typedef struct {
    pla_program *program;
    pla_call remembered[PLA_REMEMBERED];
    int count, next;
} pla_convolver;

/* The product alone, without its factor and what is added. */
pla_tensor pla_gpu_convolve(pla_convolver *convolver, const pla_call *product);

/* To be told of each call of the old program, once it is lowered. */
void pla_convolver_pass(pla_convolver *convolver, const pla_call *call);

#endif
