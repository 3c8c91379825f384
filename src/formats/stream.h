/* The bytes of a file or of standard input, gzipped or not. */
#ifndef PLA_FORMATS_STREAM_H
#define PLA_FORMATS_STREAM_H

#include <zlib.h>

#include "plastica.h"

typedef struct {
    const char *name;
    gzFile file;
    char *buffer; /* after opening, the start of the file: enough to tell its format */
    size_t size, used;
} pla_stream;

/* "-" is standard input. An empty file is an error. Close the stream even if this fails. */
pla_status pla_stream_open(pla_stream *stream, const char *path, pla_error *error);
void pla_stream_close(pla_stream *stream);

bool pla_stream_starts_with(const pla_stream *stream, const char *magic, size_t size);
#define PLA_STARTS_WITH(stream, literal)                                                           \
    pla_stream_starts_with(stream, literal, sizeof(literal) - 1)

/* Fails, with advice, on files that people try and no reader takes, such as zip archives. */
pla_status pla_refuse_foreign(const pla_stream *stream, pla_error *error);

/* Whether a file's name ends in `suffix`, in any case. */
bool pla_has_suffix(const char *path, const char *suffix);

/* Replaces the buffer by the next bytes; its size is 0 at the end. */
pla_status pla_stream_refill(pla_stream *stream, pla_error *error);

/* Reads exactly `size` bytes. */
pla_status pla_stream_read(pla_stream *stream, void *bytes, size_t size, pla_error *error);

/* Reads the rest of the file, which must be exactly `size` bytes, into new memory. That memory
 * grows as bytes arrive, so a header that lies costs nothing. Free `*bytes` even if this fails. */
pla_status pla_stream_read_rest(pla_stream *stream, size_t size, void **bytes, pla_error *error);

#endif
