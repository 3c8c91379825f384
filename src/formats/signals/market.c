/* Sparse matrices in Matrix Market's coordinate format: a banner, comments after %, a line with the
 * rows, columns and entries, and then each entry as its row and column, from 1, and its value. The
 * entries may come in any order, and those at one place add up. */
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "data/buffer.h"
#include "data/data.h"
#include "formats/signals/sink.h"

#define BLANKS " \t\r"

enum { MOST_LINE = 1024 }; /* the format's own limit */

typedef struct {
    uint32_t row, column;
    float value;
} entry;

typedef struct {
    pla_stream *stream;
    pla_sink *sink;
    char line[MOST_LINE + 1];
    size_t line_number, rows, columns;
    pla_buffer entries;
    float *row;
} reader;

/* The next line that is not blank, cut to the limit; "" at the end of the file. */
static pla_status read_line(reader *in) {
    pla_stream *stream = in->stream;
    do {
        size_t size = 0;
        for (in->line_number++; stream->size > 0;) {
            if (stream->used == stream->size) {
                PLA_TRY(pla_stream_refill(stream, in->sink->error));
                continue;
            }
            char next = stream->buffer[stream->used++];
            if (next == '\n')
                break;
            if (size < MOST_LINE && (size > 0 || !strchr(BLANKS, next)))
                in->line[size++] = next;
        }
        in->line[size] = '\0';
    } while (!*in->line && stream->size > 0);
    return PLA_OK;
}

static pla_status read_three(reader *in, double numbers[3]) {
    do
        PLA_TRY(read_line(in));
    while (*in->line == '%');
    if (!*in->line)
        return PLA_FAIL(in->sink->error, PLA_ERROR_DATA, "%s is truncated", in->sink->name);
    char *rest, *word = strtok_r(in->line, BLANKS, &rest);
    size_t count = 0;
    for (; word && count < 3 && pla_parse_number(word, '.', &numbers[count]); count++)
        word = strtok_r(NULL, BLANKS, &rest);
    if (word || count < 3)
        return PLA_FAIL(in->sink->error, PLA_ERROR_DATA, "%s, line %zu is not three numbers",
                        in->sink->name, in->line_number);
    return PLA_OK;
}

static bool is_whole_up_to(double number, size_t most) {
    return number >= 1 && number <= (double)most && number == floor(number);
}

static pla_status read_entries(reader *in) {
    pla_sink *sink = in->sink;
    PLA_TRY(read_line(in));
    if (!strcasestr(in->line, "coordinate") || !strcasestr(in->line, "general") ||
        !(strcasestr(in->line, "real") || strcasestr(in->line, "integer")))
        return PLA_FAIL(sink->error, PLA_ERROR_DATA,
                        "%s is not a Matrix Market file of the kind \"coordinate real general\"",
                        sink->name);
    double size[3], read[3];
    PLA_TRY(read_three(in, size));
    if (!is_whole_up_to(size[0], PLA_MOST_ROWS) || !is_whole_up_to(size[1], PLA_MOST_COLUMNS) ||
        !is_whole_up_to(size[2] + 1, PTRDIFF_MAX / 2))
        return PLA_FAIL(sink->error, PLA_ERROR_DATA, "%s claims a size that is empty or too large",
                        sink->name);
    in->rows = (size_t)size[0];
    in->columns = (size_t)size[1];
    for (size_t i = 0; i < (size_t)size[2]; i++) {
        PLA_TRY(read_three(in, read));
        if (!is_whole_up_to(read[0], in->rows) || !is_whole_up_to(read[1], in->columns))
            return PLA_FAIL(sink->error, PLA_ERROR_DATA, "%s, line %zu lies outside the matrix",
                            sink->name, in->line_number);
        if (!pla_sink_accepts(sink, read[2]))
            return pla_sink_refuse(sink, read[2], "row", (size_t)read[0], (size_t)read[1]);
        entry next = {(uint32_t)read[0] - 1, (uint32_t)read[1] - 1, (float)read[2]};
        PLA_TRY(pla_buffer_append(&in->entries, &next, sizeof next, sink->error));
    }
    PLA_TRY(read_line(in));
    if (*in->line)
        return PLA_FAIL(sink->error, PLA_ERROR_DATA, "%s is longer than its header says",
                        sink->name);
    return PLA_OK;
}

static int by_row(const void *first, const void *second) {
    const entry *a = first, *b = second;
    return (a->row > b->row) - (a->row < b->row);
}

static pla_status pour(reader *in) {
    PLA_TRY(read_entries(in));
    PLA_TRY(pla_sink_begin_rows(in->sink, in->columns));
    if (!(in->row = malloc(in->columns * sizeof *in->row)))
        return PLA_OUT_OF_MEMORY(in->sink->error);
    entry *entries = in->entries.bytes;
    size_t count = in->entries.size / sizeof *entries;
    if (count > 0)
        qsort(entries, count, sizeof *entries, by_row);
    for (size_t row = 0, i = 0; row < in->rows; row++) {
        memset(in->row, 0, in->columns * sizeof *in->row);
        for (; i < count && entries[i].row == row; i++)
            in->row[entries[i].column] += entries[i].value;
        PLA_TRY(pla_sink_add_row(in->sink, in->row));
    }
    return PLA_OK;
}

pla_status pla_pour_market(pla_stream *stream, pla_sink *sink) {
    reader in = {.stream = stream, .sink = sink};
    pla_status status = pour(&in);
    free(in.entries.bytes);
    free(in.row);
    return status;
}
