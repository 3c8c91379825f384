/* From generated source to machine code, by NVRTC. It needs no device. */
#ifndef PLA_PROGRAM_CUDA_COMPILE_H
#define PLA_PROGRAM_CUDA_COMPILE_H

#include "plastica.h"

/* Compiles `count` sources, side by side. `architecture` is the compute capability times ten.
 * `codes` start as NULL; call `free` on each, also on failure. */
pla_status pla_gpu_compile(char *const *sources, int count, int architecture, char **codes,
                           pla_error *error);

#endif
