/* The whole of the kernel at the marks of a loop that stays one; see replay.c. */

#include "program/cuda/arguments.h"

/* The driver supplies this. */
extern "C" __device__ void cudaGraphSetConditional(unsigned long long handle, unsigned value);

extern "C" __global__ void stages(pla_gpu_steering at) {
    if (at.excess) {
        cudaGraphSetConditional(at.rest, !(*at.excess <= 0));
        cudaGraphSetConditional(at.again, false); /* unless the loop's end is reached */
        return;
    }
    *at.round = at.times ? *at.round + 1 : 0;
    cudaGraphSetConditional(at.again, *at.round != at.times || !at.times);
}
