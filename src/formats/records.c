#include "formats/records.h"

#include <csv.h>

#include "data/builder.h"
#include "formats/formats.h"

enum { SLICE_BYTES = 1 << 14, CELL_GROWTH = 1 << 16 };

typedef struct {
    pla_stream *stream;
    pla_record_visitor *visit;
    void *context;
    pla_error *error;
    pla_status status;       /* libcsv's callbacks cannot fail, so they leave it here */
    pla_buffer text, starts; /* of the record so far */
    bool filled;             /* one of its cells is not empty */
    size_t line, breaks;     /* where it starts, and the line breaks inside it */
    bool after_return;       /* the last record ended in a carriage return */
} scanner;

static pla_status add_cell(scanner *scan, const char *cell, size_t size) {
    if (scan->starts.size / sizeof(size_t) == PLA_MOST_COLUMNS)
        return PLA_FAIL(scan->error, PLA_ERROR_DATA, "%s, line %zu has more than %zu cells",
                        scan->stream->name, scan->line, PLA_MOST_COLUMNS);
    for (size_t i = 0; i < size; i++)
        scan->breaks += cell[i] == '\r' || (cell[i] == '\n' && (i == 0 || cell[i - 1] != '\r'));
    pla_trim(&cell, &size);
    scan->filled |= size > 0;
    PLA_TRY(pla_buffer_append(&scan->starts, &scan->text.size, sizeof(size_t), scan->error));
    PLA_TRY(pla_buffer_append(&scan->text, cell, size, scan->error));
    return pla_buffer_append(&scan->text, "", 1, scan->error);
}

static void end_cell(void *cell, size_t size, void *context) {
    scanner *scan = context;
    if (scan->status == PLA_OK)
        scan->status = add_cell(scan, cell, size);
}

/* Called for each carriage return and line feed outside quotes. */
static void end_record(int terminator, void *context) {
    scanner *scan = context;
    pla_record record = {scan->text.bytes, scan->starts.bytes, scan->starts.size / sizeof(size_t),
                         scan->line};
    if (scan->status == PLA_OK && scan->filled)
        scan->status = scan->visit(&record, scan->context);
    bool second_half = terminator == '\n' && scan->after_return && record.count == 0;
    scan->line += scan->breaks + !second_half;
    scan->after_return = terminator == '\r';
    scan->text.size = scan->starts.size = scan->breaks = 0;
    scan->filled = false;
}

static pla_status refuse_quote(const scanner *scan, const char *problem) {
    return PLA_FAIL(scan->error, PLA_ERROR_DATA, "%s, line %zu has %s", scan->stream->name,
                    scan->line, problem);
}

/* Goes by slices, so that a visitor which has seen enough does not wait for the whole buffer. */
static pla_status parse_buffer(scanner *scan, struct csv_parser *parser, size_t start) {
    const pla_stream *stream = scan->stream;
    if (memchr(stream->buffer, '\0', stream->size))
        return PLA_FAIL(scan->error, PLA_ERROR_DATA,
                        "%s holds binary data: it is neither a UTF-8 table nor a NumPy file",
                        stream->name);
    for (; start < stream->size; start += SLICE_BYTES) {
        size_t size = stream->size - start < SLICE_BYTES ? stream->size - start : SLICE_BYTES;
        size_t parsed = csv_parse(parser, stream->buffer + start, size, end_cell, end_record, scan);
        PLA_TRY(scan->status);
        if (parsed < size && csv_error(parser) == CSV_EPARSE)
            return refuse_quote(scan, "a stray quote: put the cell in quotes, and double those "
                                      "inside it");
        if (parsed < size)
            return PLA_OUT_OF_MEMORY(scan->error);
    }
    return PLA_OK;
}

static pla_status parse(scanner *scan, struct csv_parser *parser, bool peek) {
    pla_stream *stream = scan->stream;
    size_t mark = strlen(PLA_BYTE_ORDER_MARK);
    PLA_TRY(parse_buffer(scan, parser,
                         pla_stream_starts_with(stream, PLA_BYTE_ORDER_MARK, mark) ? mark : 0));
    while (!peek && stream->size > 0) {
        PLA_TRY(pla_stream_refill(stream, scan->error));
        PLA_TRY(parse_buffer(scan, parser, 0));
    }
    if (csv_fini(parser, end_cell, end_record, scan) != 0)
        return refuse_quote(scan, "a quote that is never closed");
    return scan->status;
}

pla_status pla_scan_records(pla_stream *stream, char delimiter, bool peek,
                            pla_record_visitor *visit, void *context, pla_error *error) {
    struct csv_parser parser;
    if (csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL) != 0)
        return PLA_OUT_OF_MEMORY(error);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_blk_size(&parser, CELL_GROWTH);
    scanner scan = {
        .stream = stream, .visit = visit, .context = context, .error = error, .line = 1};
    pla_status status = parse(&scan, &parser, peek);
    csv_free(&parser);
    free(scan.text.bytes);
    free(scan.starts.bytes);
    return status;
}
