/* The device's copy of the data that a step gathers from. A zeroed struct holds nothing. */
#ifndef PLA_PROGRAM_CUDA_SOURCES_H
#define PLA_PROGRAM_CUDA_SOURCES_H

#include "program/cuda/step.h"

typedef struct {
    char *memory;
    size_t room;
} pla_gpu_sources;

/* Copies the sources that the step gathers from, and points its port at them. */
pla_status pla_gpu_sources_load(pla_gpu_sources *copy, pla_gpu_step *step,
                                const pla_source sources[PLA_SOURCE_COUNT], pla_error *error);

#endif
