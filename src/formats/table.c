/* Tables in delimited text. One pass turns each cell into a number, a word or nothing; the header
 * and the target are settled afterwards. */
#include <math.h>
#include <stdio.h>

#include "base/spelling.h"
#include "formats/buffer.h"
#include "formats/dialect.h"
#include "formats/formats.h"
#include "formats/header.h"
#include "formats/records.h"
#include "model/model.h"

enum { RECENT_WORDS = 2048, NAMES_SHOWN = 12 };

typedef struct {
    const char *name;
    pla_dialect dialect;
    pla_buffer cells, lines, words, names;
    size_t rows, columns;
    size_t title_line; /* the first that was skipped, or 0 */
    /* By hash, the offset of the last such word. It stores a category once, in constant memory. */
    size_t recent[RECENT_WORDS];
    pla_error *error;
} reader;

/* ---- Cells ---- */

/* Words end up in the model's JSON, so its library is the judge. */
static bool is_utf8(const char *word) {
    json_t *text = json_string(word);
    bool valid = text != NULL;
    json_decref(text);
    return valid;
}

static pla_status store_word(reader *in, const char *word, size_t line, size_t *offset) {
    uint32_t hash = 2166136261U, bits = 0; /* FNV-1a */
    size_t length = 0;
    for (; word[length]; length++) {
        hash = (hash ^ (unsigned char)word[length]) * 16777619U;
        bits |= (unsigned char)word[length];
    }
    size_t *recent = &in->recent[hash % RECENT_WORDS];
    if (!in->words.bytes || strcmp((const char *)in->words.bytes + *recent, word) != 0) {
        if (bits > 127 && !is_utf8(word))
            return PLA_FAIL(in->error, PLA_ERROR_DATA,
                            "%s, line %zu is not UTF-8 text; save the file as UTF-8", in->name,
                            line);
        *recent = in->words.size;
        PLA_TRY(pla_buffer_append(&in->words, word, length + 1, in->error));
    }
    *offset = *recent;
    return PLA_OK;
}

static pla_status add_cell(reader *in, const char *text, size_t line) {
    double cell;
    if (!pla_parse_number(text, in->dialect.decimal_mark, &cell)) {
        size_t offset;
        cell = NAN;
        if (!pla_means_missing(text)) {
            PLA_TRY(store_word(in, text, line, &offset));
            cell = pla_word_cell(offset);
        }
    }
    return pla_buffer_append(&in->cells, &cell, sizeof cell, in->error);
}

/* ---- Records ---- */

/* The cells up to the last that is not empty. */
static size_t filled_width(const pla_record *record) {
    size_t width = record->count;
    while (!*pla_record_cell(record, width - 1))
        width--;
    return width;
}

/* A title starts with a word, and is much shorter than the rows, unless a spreadsheet padded it. */
static bool is_title(const reader *in, const pla_record *record) {
    size_t width = in->dialect.width;
    if (pla_parse_number(pla_record_cell(record, 0), in->dialect.decimal_mark, &(double){0}))
        return false;
    return record->count == width ? width > 2 && filled_width(record) == 1
                                  : 2 * filled_width(record) <= width;
}

static pla_status keep_as_names(reader *in, const pla_record *record) {
    in->columns = record->count;
    for (size_t c = 0; c < record->count; c++) {
        size_t offset;
        PLA_TRY(store_word(in, pla_record_cell(record, c), record->line, &offset));
        PLA_TRY(pla_buffer_append(&in->names, &offset, sizeof offset, in->error));
    }
    return PLA_OK;
}

static const char *name_at(const reader *in, size_t column) {
    return (const char *)in->words.bytes + ((const size_t *)in->names.bytes)[column];
}

/* The first row and all the others may differ by a delimiter at the end of the line. */
static bool has_right_width(const reader *in, const pla_record *record) {
    if (record->count == in->columns)
        return true;
    if (record->count != in->dialect.width)
        return false;
    if (record->count == in->columns + 1)
        return filled_width(record) <= in->columns;
    return record->count + 1 == in->columns && !*name_at(in, record->count);
}

static pla_status add_record(const pla_record *record, void *context) {
    reader *in = context;
    if (in->rows == 0 && is_title(in, record)) {
        in->title_line = in->title_line ? in->title_line : record->line;
        return PLA_OK;
    }
    if (in->rows == 0)
        PLA_TRY(keep_as_names(in, record));
    if (!has_right_width(in, record))
        return PLA_FAIL(in->error, PLA_ERROR_DATA,
                        "%s, line %zu has %zu cell%s, but line %u has %zu", in->name, record->line,
                        record->count, record->count == 1 ? "" : "s",
                        *(const uint32_t *)in->lines.bytes, in->columns);
    if (record->line > PLA_MOST_ROWS)
        return PLA_FAIL(in->error, PLA_ERROR_DATA, "%s has more than %zu lines", in->name,
                        PLA_MOST_ROWS);
    for (size_t c = 0; c < in->columns; c++)
        PLA_TRY(add_cell(in, c < record->count ? pla_record_cell(record, c) : "", record->line));
    in->rows++;
    return pla_buffer_append(&in->lines, &(uint32_t){(uint32_t)record->line}, sizeof(uint32_t),
                             in->error);
}

/* ---- The table as a whole ---- */

/* Valid until one of the reader's buffers grows. */
static pla_data as_data(const reader *in) {
    return (pla_data){
        .inputs = {in->cells.bytes, PLA_FLOAT64, in->rows, in->columns},
        .table = {.words = in->words.bytes, .names = in->names.bytes, .lines = in->lines.bytes},
        .origin = in->name,
        .owner = true};
}

static bool is_blank_column(const reader *in, size_t column) {
    pla_data data = as_data(in);
    for (size_t row = 0; row < in->rows; row++) {
        double cell = pla_cell((pla_column){&data, &data.inputs, column}, row);
        if (!isnan(cell) || pla_table_word(&data.table, cell))
            return false;
    }
    return !*name_at(in, column);
}

/* Delimiters at the end of every line make columns that must not be taken for the target. */
static void drop_blank_last_columns(reader *in, size_t fewest) {
    size_t columns = in->columns;
    while (columns > fewest && is_blank_column(in, columns - 1))
        columns--;
    double *cells = in->cells.bytes;
    for (size_t row = 1; columns < in->columns && row < in->rows; row++)
        memmove(cells + row * columns, cells + row * in->columns, columns * sizeof *cells);
    in->columns = columns;
}

static void drop_first_row(reader *in) {
    double *cells = in->cells.bytes;
    uint32_t *lines = in->lines.bytes;
    in->rows--;
    memmove(cells, cells + in->columns, in->rows * in->columns * sizeof *cells);
    memmove(lines, lines + 1, in->rows * sizeof *lines);
}

static pla_status number_the_unnamed(reader *in, bool header) {
    for (size_t c = 0; c < in->columns; c++) {
        char name[PLA_NUMBER_BYTES];
        if (header && *name_at(in, c))
            continue;
        (void)snprintf(name, sizeof name, "column %zu", c + 1);
        PLA_TRY(store_word(in, name, 0, (size_t *)in->names.bytes + c));
    }
    return PLA_OK;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static pla_status check_names(const reader *in) {
    const char **names = calloc(in->columns, sizeof *names), *repeated = NULL;
    if (!names)
        return PLA_OUT_OF_MEMORY(in->error);
    for (size_t c = 0; c < in->columns; c++)
        names[c] = name_at(in, c);
    qsort(names, in->columns, sizeof *names, compare_names);
    for (size_t c = 1; c < in->columns && !repeated; c++)
        if (strcmp(names[c - 1], names[c]) == 0)
            repeated = names[c];
    free(names);
    if (!repeated)
        return PLA_OK;
    return PLA_FAIL(in->error, PLA_ERROR_DATA, "%s, line %u names two columns \"%s\"", in->name,
                    *(const uint32_t *)in->lines.bytes, repeated);
}

static pla_status refuse_target(const reader *in, const char *target, bool header) {
    if (!header)
        return PLA_FAIL(in->error, PLA_ERROR_DATA,
                        "%s has no column \"%s\": it has no header, so give a number from 1 to %zu",
                        in->name, target, in->columns);
    char list[NAMES_SHOWN * 32] = "";
    for (size_t c = 0; c < in->columns && c < NAMES_SHOWN; c++) {
        const char *name = strlen(name_at(in, c)) < 30 ? name_at(in, c) : "...";
        (void)snprintf(list + strlen(list), sizeof list - strlen(list), c ? ", %s" : "%s", name);
    }
    return PLA_FAIL(in->error, PLA_ERROR_DATA, "%s has no column \"%s\"; its columns are %s%s",
                    in->name, target, list, in->columns > NAMES_SHOWN ? ", ..." : "");
}

static pla_status choose_target(const reader *in, const char *target, const pla_transform *known,
                                pla_table *table) {
    table->target = in->columns - 1;
    if (!target)
        return PLA_OK;
    size_t found = pla_table_find(table, in->columns, target, 0);
    double number;
    if (found == SIZE_MAX && pla_parse_number(target, '.', &number) && number >= 1 &&
        number <= (double)in->columns && number == floor(number))
        found = (size_t)number - 1;
    if (found == SIZE_MAX) /* a model can look for its own target, and may do without */
        return known && strcmp(target, known->targets.items->name) == 0
                   ? PLA_OK
                   : refuse_target(in, target, table->header);
    table->target = found;
    table->target_chosen = true;
    return PLA_OK;
}

static pla_status read_table(reader *in, pla_stream *stream, const pla_read_options *options,
                             pla_data *parts) {
    PLA_TRY(pla_find_dialect(stream, &in->dialect, in->error));
    PLA_TRY(pla_scan_records(stream, in->dialect.delimiter, false, add_record, in, in->error));
    if (in->rows == 0)
        return PLA_FAIL(in->error, PLA_ERROR_DATA, "%s has no rows", in->name);
    const pla_transform *known = options->model ? pla_model_transform(options->model) : NULL;
    *parts = as_data(in);
    bool header = pla_has_header(parts, options->target, known);
    if (in->title_line && !header)
        return PLA_FAIL(in->error, PLA_ERROR_DATA,
                        "%s, line %zu has fewer cells than the rows below it; if it is a title, "
                        "delete it or add a header",
                        in->name, in->title_line);
    if (header && in->rows == 1)
        return PLA_FAIL(in->error, PLA_ERROR_DATA, "%s has a header but no rows", in->name);
    drop_blank_last_columns(in, known && !header ? known->inputs.count + 1 : 1);
    PLA_TRY(number_the_unnamed(in, header));
    if (header) {
        PLA_TRY(check_names(in));
        drop_first_row(in);
    }
    *parts = as_data(in);
    parts->table.header = header;
    return choose_target(in, options->target, known, &parts->table);
}

pla_status pla_read_table(pla_stream *stream, const pla_read_options *options, pla_data **data,
                          pla_error *error) {
    reader in = {.name = stream->name, .error = error};
    pla_data parts;
    pla_status status = read_table(&in, stream, options, &parts);
    if (status == PLA_OK)
        return pla_data_create(&parts, data, error);
    parts = as_data(&in);
    pla_data_free_parts(&parts);
    return status;
}
