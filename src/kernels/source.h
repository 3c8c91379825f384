/* Rows of examples as they lie in memory, for the gather kernel to turn into a batch. */
#ifndef PLA_KERNELS_SOURCE_H
#define PLA_KERNELS_SOURCE_H

#include <stddef.h>

typedef enum {
    PLA_SOURCE_BYTES,  /* uint8_t [rows, columns] */
    PLA_SOURCE_FLOATS, /* float [rows, columns] */
    PLA_SOURCE_LABELS, /* int32_t [rows]: column `label` becomes 1 and the others 0 */
} pla_source_type;

typedef struct {
    pla_source_type type;
    const void *values;
    size_t rows, columns;
    /* [columns] each, or both NULL: a value becomes (value - offset) * scale. Not for labels. */
    const float *offset, *scale;
} pla_source;

#endif
