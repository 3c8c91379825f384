/* How a table is punctuated, as its first records show. */
#ifndef PLA_FORMATS_DIALECT_H
#define PLA_FORMATS_DIALECT_H

#include "formats/stream.h"

typedef struct {
    char delimiter, decimal_mark;
    size_t width; /* the cells in most records */
} pla_dialect;

pla_status pla_find_dialect(pla_stream *stream, pla_dialect *dialect, pla_error *error);

#endif
