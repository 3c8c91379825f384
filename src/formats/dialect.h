/* How a table is punctuated, as its first records show. */
#ifndef PLA_FORMATS_DIALECT_H
#define PLA_FORMATS_DIALECT_H

#include "formats/stream.h"

typedef struct {
    char delimiter, decimal_mark;
    size_t width, agreeing; /* the cells in most records, and how many of the sample have them */
    bool filled;            /* most of them end in a cell that is not empty */
} pla_dialect;

/* So many records show it. */
enum { PLA_SAMPLE_RECORDS = 256 };

pla_status pla_find_dialect(pla_stream *stream, pla_dialect *dialect, pla_error *error);

/* Whether the stream starts with more letters than digits, in lines that no delimiter cuts alike.
 */
bool pla_is_prose(const pla_stream *stream, pla_dialect dialect);

#endif
