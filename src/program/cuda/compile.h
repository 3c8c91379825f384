/* From generated source to machine code, by NVRTC. It needs no device. */
#ifndef PLA_PROGRAM_CUDA_COMPILE_H
#define PLA_PROGRAM_CUDA_COMPILE_H

#include "plastica.h"

/* `architecture` is the compute capability times ten. Call `free` on `*code`, also on failure. */
pla_status pla_gpu_compile(const char *source, int architecture, char **code, pla_error *error);

#endif
