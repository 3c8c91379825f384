/* The safetensors container, for float32 tensors: the header's length in 8 little-endian bytes, a
 * JSON header with each tensor's type, shape and byte range, then the tensors with no gaps. */
#ifndef PLA_MODEL_SAFETENSORS_H
#define PLA_MODEL_SAFETENSORS_H

#include <jansson.h>
#include <stdio.h>

#include "graph/graph.h"

typedef struct {
    const pla_parameter *items;
    int count;
} pla_parameter_list;

/* Writes the listed tensors, and `metadata`, whose values are strings. False leaves errno set. */
bool pla_safetensors_write(FILE *file, json_t *metadata, pla_parameter_list list,
                           const pla_view *weights);

typedef struct {
    FILE *file;
    json_t *header, *metadata; /* the second may be NULL */
    uint64_t start, size;      /* of the tensors' bytes */
} pla_safetensors;

/* Reads the header. Messages do not name the file. Close it also after a failure. */
pla_status pla_safetensors_open(const char *path, pla_safetensors *stored, pla_error *error);

/* Checks that the file holds exactly the listed tensors, before memory is spent on them. */
pla_status pla_safetensors_check(const pla_safetensors *stored, pla_parameter_list list,
                                 pla_error *error);

/* Reads a tensor that has been checked. */
pla_status pla_safetensors_read(const pla_safetensors *stored, const pla_view *weight,
                                pla_error *error);
void pla_safetensors_close(pla_safetensors *stored);

#endif
