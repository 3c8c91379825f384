#include "formats/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/status.h"

enum {
    BUFFER_BYTES = 1 << 20,
    ZLIB_BYTES = 1 << 16,
    FIRST_BYTES = 1 << 26,
    MOST_AT_ONCE = 1 << 30
};

static pla_status system_error(const pla_stream *stream, const char *verb, pla_error *error) {
    return PLA_FAIL(error, PLA_ERROR_SYSTEM, "cannot %s %s: %s", verb, stream->name,
                    strerror(errno));
}

static pla_status truncated(const pla_stream *stream, pla_error *error) {
    return PLA_FAIL(error, PLA_ERROR_DATA, "%s is truncated", stream->name);
}

/* `*got` is less than `size` only at the end of the file. */
static pla_status read_file(pla_stream *stream, char *bytes, size_t size, size_t *got,
                            pla_error *error) {
    int count = 1, code = Z_OK;
    for (*got = 0; *got < size && count > 0; *got += count > 0 ? (size_t)count : 0) {
        size_t left = size - *got;
        count = gzread(stream->file, bytes + *got,
                       (unsigned)(left < MOST_AT_ONCE ? left : MOST_AT_ONCE));
    }
    (void)gzerror(stream->file, &code);
    switch (code) {
    case Z_OK:
        return PLA_OK;
    case Z_ERRNO:
        return system_error(stream, "read", error);
    case Z_BUF_ERROR:
        return truncated(stream, error);
    case Z_MEM_ERROR:
        return PLA_OUT_OF_MEMORY(error);
    default:
        return PLA_FAIL(error, PLA_ERROR_DATA, "%s is a damaged gzip file", stream->name);
    }
}

pla_status pla_stream_refill(pla_stream *stream, pla_error *error) {
    stream->used = 0;
    return read_file(stream, stream->buffer, BUFFER_BYTES, &stream->size, error);
}

pla_status pla_stream_open(pla_stream *stream, const char *path, pla_error *error) {
    bool standard = strcmp(path, "-") == 0;
    *stream = (pla_stream){.name = standard ? "standard input" : path};
    int descriptor =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return system_error(stream, "open", error);
    stream->file = gzdopen(descriptor, "rb");
    if (!stream->file)
        close(descriptor);
    stream->buffer = malloc(BUFFER_BYTES);
    if (!stream->file || !stream->buffer)
        return PLA_OUT_OF_MEMORY(error);
    (void)gzbuffer(stream->file, ZLIB_BYTES);
    PLA_TRY(pla_stream_refill(stream, error));
    return stream->size ? PLA_OK : PLA_FAIL(error, PLA_ERROR_DATA, "%s is empty", stream->name);
}

void pla_stream_close(pla_stream *stream) {
    if (stream->file)
        (void)gzclose(stream->file);
    free(stream->buffer);
}

bool pla_stream_starts_with(const pla_stream *stream, const char *magic, size_t size) {
    return stream->size >= size && memcmp(stream->buffer, magic, size) == 0;
}

pla_status pla_refuse_foreign(const pla_stream *stream, pla_error *error) {
    const char *advice = NULL;
    if (PLA_STARTS_WITH(stream, "PK\x03\x04"))
        advice = "is a zip archive, such as .npz or .xlsx; save each array with numpy.save, or the "
                 "sheet as CSV";
    else if (PLA_STARTS_WITH(stream, "\0\0\x08"))
        advice = "is an IDX file; give the folder that holds the images and the labels";
    else if (PLA_STARTS_WITH(stream, "\xff\xfe") || PLA_STARTS_WITH(stream, "\xfe\xff"))
        advice = "is UTF-16 text; save it as UTF-8";
    return advice ? PLA_FAIL(error, PLA_ERROR_DATA, "%s %s", stream->name, advice) : PLA_OK;
}

bool pla_has_suffix(const char *path, const char *suffix) {
    size_t length = strlen(path);
    return length >= strlen(suffix) && strcasecmp(path + length - strlen(suffix), suffix) == 0;
}

pla_status pla_stream_read(pla_stream *stream, void *bytes, size_t size, pla_error *error) {
    size_t left = stream->size - stream->used, buffered = left < size ? left : size, got;
    memcpy(bytes, stream->buffer + stream->used, buffered);
    stream->used += buffered;
    PLA_TRY(read_file(stream, (char *)bytes + buffered, size - buffered, &got, error));
    return buffered + got == size ? PLA_OK : truncated(stream, error);
}

pla_status pla_stream_read_rest(pla_stream *stream, size_t size, void **bytes, pla_error *error) {
    *bytes = NULL;
    for (size_t have = 0, step = FIRST_BYTES; have < size; step = have) {
        size_t more = size - have < step ? size - have : step;
        char *grown = realloc(*bytes, have + more);
        if (!grown)
            return PLA_FAIL(error, PLA_ERROR_MEMORY, "%s does not fit in memory", stream->name);
        *bytes = grown;
        PLA_TRY(pla_stream_read(stream, grown + have, more, error));
        have += more;
    }
    if (stream->used == stream->size)
        PLA_TRY(pla_stream_refill(stream, error)); /* reaching the end checks gzip's checksum */
    if (stream->used < stream->size)
        return PLA_FAIL(error, PLA_ERROR_DATA, "%s is longer than its header says", stream->name);
    return PLA_OK;
}
