/* Tables in delimited text. One pass turns each cell into a number, a word or nothing; the header
 * and the target are settled afterwards. */
#include <math.h>
#include <stdio.h>

#include "base/spelling.h"
#include "formats/dialect.h"
#include "formats/formats.h"
#include "formats/header.h"
#include "formats/records.h"
#include "formats/roles.h"
#include "formats/text_column.h"

typedef struct {
    pla_builder table;
    pla_dialect dialect;
    bool wants_texts, may_have_texts;
    pla_buffer spellings; /* of all the cells, if the table may have texts */
    size_t title_line;    /* the first that was skipped, or 0 */
} reader;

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
    return record->count == width ? (width > 2 || in->dialect.filled) && filled_width(record) == 1
                                  : 2 * filled_width(record) <= width;
}

static uint32_t first_line(const pla_builder *table) {
    return *(const uint32_t *)table->lines.bytes;
}

/* The first row and all the others may differ by a delimiter at the end of the line. */
static bool has_right_width(const reader *in, const pla_record *record) {
    size_t columns = in->table.columns;
    if (record->count == columns)
        return true;
    if (record->count != in->dialect.width)
        return false;
    if (record->count == columns + 1)
        return filled_width(record) <= columns;
    return record->count + 1 == columns && !*pla_builder_name(&in->table, record->count);
}

/* The first row is kept as names too, since it may prove to be a header. */
static pla_status add_cells(reader *in, const pla_record *record) {
    pla_builder *table = &in->table;
    for (size_t c = 0; table->rows == 0 && c < record->count; c++)
        PLA_TRY(pla_builder_add_name(table, pla_record_cell(record, c)));
    in->may_have_texts &= in->wants_texts || table->columns <= PLA_MOST_COLUMNS_WITH_TEXTS;
    for (size_t c = 0; c < table->columns; c++) {
        const char *cell = c < record->count ? pla_record_cell(record, c) : "";
        PLA_TRY(pla_builder_add_text(table, cell, in->dialect.decimal_mark));
        if (in->may_have_texts)
            PLA_TRY(pla_buffer_append(&in->spellings, cell, strlen(cell) + 1, table->error));
    }
    table->rows++;
    return pla_buffer_append(&table->lines, &(uint32_t){(uint32_t)record->line}, sizeof(uint32_t),
                             table->error);
}

static pla_status add_record(const pla_record *record, void *context) {
    reader *in = context;
    const pla_builder *table = &in->table;
    if (table->rows == 0 && is_title(in, record)) {
        in->title_line = in->title_line ? in->title_line : record->line;
        return PLA_OK;
    }
    if (table->rows > 0 && !has_right_width(in, record))
        return PLA_FAIL(table->error, PLA_ERROR_DATA,
                        "%s, line %zu has %zu cell%s, but line %u has %zu", table->origin,
                        record->line, record->count, record->count == 1 ? "" : "s",
                        first_line(table), table->columns);
    if (record->line > PLA_MOST_ROWS)
        return PLA_FAIL(table->error, PLA_ERROR_DATA, "%s has more than %zu lines", table->origin,
                        PLA_MOST_ROWS);
    pla_status status = add_cells(in, record);
    if (status != PLA_ERROR_DATA)
        return status;
    return PLA_FAIL(table->error, status, "%s, line %zu is not UTF-8 text; save the file as UTF-8",
                    table->origin, record->line);
}

/* ---- The table as a whole ---- */

static bool is_blank_column(const pla_builder *table, size_t column) {
    pla_data data = pla_builder_parts(table);
    for (size_t row = 0; row < table->rows; row++) {
        double cell = pla_cell((pla_column){&data, &data.inputs, column}, row);
        if (!isnan(cell) || pla_table_word(&data.table, cell))
            return false;
    }
    return !*pla_builder_name(table, column);
}

/* Delimiters at the end of every line make columns that must not be taken for the target. */
static void drop_blank_last_columns(pla_builder *table, size_t fewest) {
    size_t columns = table->columns;
    while (columns > fewest && is_blank_column(table, columns - 1))
        columns--;
    double *cells = table->cells.bytes;
    for (size_t row = 1; columns < table->columns && row < table->rows; row++)
        memmove(cells + row * columns, cells + row * table->columns, columns * sizeof *cells);
    table->columns = columns;
}

static void drop_first_row(pla_builder *table) {
    double *cells = table->cells.bytes;
    uint32_t *lines = table->lines.bytes;
    table->rows--;
    memmove(cells, cells + table->columns, table->rows * table->columns * sizeof *cells);
    memmove(lines, lines + 1, table->rows * sizeof *lines);
}

static pla_status settle_header(reader *in, bool header) {
    pla_builder *table = &in->table;
    if (in->title_line && !header)
        return PLA_FAIL(table->error, PLA_ERROR_DATA,
                        "%s, line %zu has fewer cells than the rows below it; if it is a title, "
                        "delete it or add a header",
                        table->origin, in->title_line);
    if (header && table->rows == 1)
        return PLA_FAIL(table->error, PLA_ERROR_DATA, "%s has a header but no rows", table->origin);
    char place[PLA_NUMBER_BYTES];
    (void)snprintf(place, sizeof place, ", line %u", first_line(table));
    PLA_TRY(pla_builder_settle_names(table, header, place));
    if (header)
        drop_first_row(table);
    return PLA_OK;
}

static pla_status read_table(reader *in, pla_stream *stream, const pla_read_options *options,
                             pla_data *parts) {
    pla_builder *table = &in->table;
    const pla_transform *known = options->model ? pla_model_transform(options->model) : NULL;
    in->wants_texts = known ? known->form == PLA_FORM_TEXTS : options->text != NULL;
    in->may_have_texts = in->wants_texts || (!known && !options->layout);
    PLA_TRY(pla_find_dialect(stream, &in->dialect, table->error));
    PLA_TRY(pla_scan_records(stream, in->dialect.delimiter, false, add_record, in, table->error));
    if (table->rows == 0)
        return PLA_FAIL(table->error, PLA_ERROR_DATA, "%s has no rows", table->origin);
    *parts = pla_builder_parts(table);
    const char *named = options->target ? options->target : options->weight;
    bool header = pla_has_header(parts, named ? named : options->text, known);
    pla_spellings spellings = {in->spellings.bytes, table->columns};
    for (size_t c = 0; header && in->may_have_texts && c < table->columns; c++)
        spellings.text += strlen(spellings.text) + 1;
    drop_blank_last_columns(table,
                            known && !header ? known->inputs.count + known->targets.count : 1);
    PLA_TRY(settle_header(in, header));
    PLA_TRY(pla_assign_roles(table, header, options, known, parts));
    return in->may_have_texts ? pla_take_text_column(parts, spellings, options, known, table->error)
                              : PLA_OK;
}

pla_status pla_read_table(pla_stream *stream, const pla_read_options *options, pla_data **data,
                          pla_error *error) {
    reader in = {.table = {.origin = stream->name, .error = error}};
    pla_data parts = {0};
    pla_status status = read_table(&in, stream, options, &parts);
    free(in.spellings.bytes);
    if (status == PLA_OK)
        return pla_data_create(&parts, data, error);
    pla_arena_free(&parts.memory);
    parts = pla_builder_parts(&in.table);
    pla_data_free_parts(&parts);
    return status;
}
