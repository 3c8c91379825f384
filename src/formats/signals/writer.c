/* Rows of floats, written as they come. A header that counts them is written again at the end. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "base/draft.h"
#include "base/status.h"
#include "formats/formats.h"
#include "formats/signals/origin.h"
#include "formats/signals/sink.h"

enum { NPY_HEADER_BYTES = 118, MARKET_SIZE_BYTES = 62, BUFFER_BYTES = 1 << 18 };

typedef struct {
    const char *suffix;
    bool (*write_header)(const pla_row_writer *writer);
    bool (*write_rows)(pla_row_writer *writer, const float *values, size_t rows);
    char delimiter; /* of a table, whose header does not count */
} format;

struct pla_row_writer {
    pla_row_options options;
    const format *format;
    pla_draft draft;
    locale_t plain; /* the caller's may spell a decimal point otherwise */
    size_t rows, entries;
    char buffer[BUFFER_BYTES];
};

/* ---- The formats ---- */

static bool write_floats(pla_row_writer *writer, const float *values, size_t rows) {
    return fwrite(values, writer->options.columns * sizeof *values, rows, writer->draft.file) ==
           rows;
}

static bool write_npy_header(const pla_row_writer *writer) {
    size_t columns = writer->options.columns, channels = writer->options.channels;
    char rest[48] = "", header[NPY_HEADER_BYTES];
    if (channels > 1)
        (void)snprintf(rest, sizeof rest, " %zu, %zu", columns / channels, channels);
    else if (columns > 1 || !writer->options.flat)
        (void)snprintf(rest, sizeof rest, " %zu", columns);
    int size = snprintf(header, sizeof header,
                        "{'descr': '<f4', 'fortran_order': False, 'shape': (%zu,%s), }",
                        writer->rows, rest);
    return size < NPY_HEADER_BYTES &&
           fprintf(writer->draft.file, "%s%c%c%c%c%-*s\n", PLA_NPY_MAGIC, 1, 0, NPY_HEADER_BYTES, 0,
                   NPY_HEADER_BYTES - 1, header) > 0;
}

static bool write_origin_header(const pla_row_writer *writer) {
    return pla_write_origin_header(writer->draft.file, writer->options.origin, writer->rows);
}

static bool write_market_header(const pla_row_writer *writer) {
    char size[MARKET_SIZE_BYTES + 1];
    int used = snprintf(size, sizeof size, "%zu %zu %zu", writer->rows, writer->options.columns,
                        writer->entries);
    return fprintf(writer->draft.file, "%s matrix coordinate real general\n%%%*s\n%s\n",
                   PLA_MARKET_MAGIC, MARKET_SIZE_BYTES - used, "", size) > 0;
}

static bool write_entries(pla_row_writer *writer, const float *values, size_t rows) {
    for (size_t r = 0; r < rows; r++)
        for (size_t c = 0; c < writer->options.columns; c++, values++) {
            if (*values == 0)
                continue;
            writer->entries++;
            if (fprintf(writer->draft.file, "%zu %zu %.9g\n", writer->rows + r + 1, c + 1,
                        *values) < 0)
                return false;
        }
    return true;
}

static bool end_cell(const pla_row_writer *writer, size_t column) {
    bool last = column + 1 == writer->options.columns;
    return putc_unlocked(last ? '\n' : writer->format->delimiter, writer->draft.file) != EOF;
}

static bool write_names(const pla_row_writer *writer) {
    const pla_row_options *options = &writer->options;
    bool written = true;
    for (size_t c = 0; written && (options->names || options->prefix) && c < options->columns; c++)
        written =
            (options->names ? fputs(options->names[c], writer->draft.file)
                            : fprintf(writer->draft.file, "%s%zu", options->prefix, c + 1)) >= 0 &&
            end_cell(writer, c);
    return written;
}

static bool write_cells(pla_row_writer *writer, const float *values, size_t rows) {
    FILE *file = writer->draft.file;
    for (size_t r = 0; r < rows; r++)
        for (size_t c = 0; c < writer->options.columns; c++, values++)
            if ((*values == 0 ? putc_unlocked('0', file) : fprintf(file, "%.9g", *values)) < 0 ||
                !end_cell(writer, c))
                return false;
    return true;
}

static const format origin_format = {"", write_origin_header, write_floats, 0};
static const format formats[] = {
    {".csv", write_names, write_cells, ','},         {".txt", write_names, write_cells, ','},
    {".tsv", write_names, write_cells, '\t'},        {".npy", write_npy_header, write_floats, 0},
    {".mtx", write_market_header, write_entries, 0},
};

/* ---- Writers ---- */

static const format *format_of(const char *path) {
    for (size_t i = 0; i < PLA_COUNT(formats); i++)
        if (pla_has_suffix(path, formats[i].suffix))
            return &formats[i];
    const char *slash = strrchr(path, '/');
    return strchr(slash ? slash : path, '.') ? NULL : &formats[0];
}

static pla_status write_header(const pla_row_writer *writer, pla_error *error) {
    if (!writer->format->delimiter && fseek(writer->draft.file, 0, SEEK_SET) != 0)
        return PLA_FAIL(error, PLA_ERROR_SYSTEM, "cannot write %s: only a table can go to a pipe",
                        writer->draft.path);
    locale_t callers = uselocale(writer->plain);
    bool written = writer->format->write_header(writer);
    uselocale(callers);
    return written ? PLA_OK : pla_draft_failed(&writer->draft, error);
}

static pla_status open_writer(pla_row_writer *writer, const char *path, pla_error *error) {
    const pla_row_options *options = &writer->options;
    const char *name = path ? path : "standard output";
    if (!options->columns || (options->origin && options->columns != 2) ||
        (options->channels && options->columns % options->channels))
        return PLA_FAIL(error, PLA_ERROR_OPTION, "%s cannot have %zu columns", name,
                        options->columns);
    if (!(writer->format = options->origin ? &origin_format : format_of(name)))
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "%s is to hold rows of numbers: end its name in .npy, .csv, .tsv or .mtx",
                        name);
    if (!(writer->plain = newlocale(LC_ALL_MASK, "C", (locale_t)0)))
        return PLA_OUT_OF_MEMORY(error);
    PLA_TRY(pla_draft_open(&writer->draft, path, error));
    (void)setvbuf(writer->draft.file, writer->buffer, _IOFBF, sizeof writer->buffer);
    return PLA_OK;
}

pla_status pla_row_writer_create(const char *path, const pla_row_options *options,
                                 pla_row_writer **writer, pla_error *error) {
    if (!(*writer = calloc(1, sizeof **writer)))
        return PLA_OUT_OF_MEMORY(error);
    (*writer)->options = *options;
    pla_status status = open_writer(*writer, path, error);
    if (status != PLA_OK) {
        pla_row_writer_free(*writer);
        *writer = NULL;
    }
    return status;
}

/* The header waits for the first row, so that a job that fails at once sends nothing to a pipe. */
pla_status pla_row_writer_add(pla_row_writer *writer, const float *values, size_t rows,
                              pla_error *error) {
    if (rows > 0 && writer->rows == 0)
        PLA_TRY(write_header(writer, error));
    locale_t callers = uselocale(writer->plain);
    bool written = writer->format->write_rows(writer, values, rows);
    uselocale(callers);
    writer->rows += rows;
    return written ? PLA_OK : pla_draft_failed(&writer->draft, error);
}

static pla_status finish(pla_row_writer *writer, pla_error *error) {
    if (fflush(writer->draft.file) != 0)
        return pla_draft_failed(&writer->draft, error);
    if (!writer->format->delimiter || writer->rows == 0)
        PLA_TRY(write_header(writer, error));
    return pla_draft_finish(&writer->draft, error);
}

pla_status pla_row_writers_commit(pla_row_writer *const *writers, size_t count, pla_error *error) {
    for (size_t i = 0; i < count; i++)
        if (writers[i])
            PLA_TRY(finish(writers[i], error));
    for (size_t i = 0; i < count; i++)
        if (writers[i])
            PLA_TRY(pla_draft_commit(&writers[i]->draft, error));
    return PLA_OK;
}

void pla_row_writer_free(pla_row_writer *writer) {
    if (!writer)
        return;
    pla_draft_close(&writer->draft);
    if (writer->plain)
        freelocale(writer->plain);
    free(writer);
}
