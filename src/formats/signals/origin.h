/* An origin file: safetensors with one tensor, `offsets` [count, 2], and the rest as metadata. */
#ifndef PLA_FORMATS_SIGNALS_ORIGIN_H
#define PLA_FORMATS_SIGNALS_ORIGIN_H

#include "plastica.h"

/* Writes all that comes before the `count` pairs, in a number of bytes that never changes. */
bool pla_write_origin_header(FILE *file, const pla_origin *origin, size_t count);

#endif
