/* A table that the caller holds in memory, column by column. */
#include <math.h>

#include "data/builder.h"

typedef struct {
    pla_builder table;
    const pla_table_column *columns;
    pla_buffer trimmed;
} copying;

/* Valid until the next call. */
static pla_status trim(copying *job, const char **text) {
    size_t size = strlen(*text);
    pla_trim(text, &size);
    if (!(*text)[size])
        return PLA_OK;
    job->trimmed.size = 0;
    PLA_TRY(pla_buffer_append(&job->trimmed, *text, size, job->table.error));
    PLA_TRY(pla_buffer_append(&job->trimmed, "", 1, job->table.error));
    *text = job->trimmed.bytes;
    return PLA_OK;
}

static pla_status add_name(copying *job, size_t index) {
    const pla_table_column *column = &job->columns[index];
    const char *name = column->name ? column->name : "";
    pla_builder *table = &job->table;
    if (!column->numbers && (!column->indices || (column->word_count && !column->words)))
        return PLA_FAIL(table->error, PLA_ERROR_OPTION,
                        "%s, column %zu has neither numbers nor text", table->origin, index + 1);
    PLA_TRY(trim(job, &name));
    pla_status status = pla_builder_add_name(table, name);
    if (status != PLA_ERROR_DATA)
        return status;
    return PLA_FAIL(table->error, status, "%s: the name of column %zu is not UTF-8 text",
                    table->origin, index + 1);
}

static pla_status refuse_cell(const pla_builder *table, size_t column, const char *problem) {
    return PLA_FAIL(table->error, PLA_ERROR_DATA, "%s, row %zu, column \"%.80s\" %s", table->origin,
                    table->rows + 1, pla_builder_name(table, column), problem);
}

/* Adds that column's cell to the row under way. */
static pla_status add_cell(copying *job, size_t index) {
    const pla_table_column *column = &job->columns[index];
    pla_builder *table = &job->table;
    if (column->numbers || column->indices[table->rows] < 0) {
        double cell = column->numbers ? column->numbers[table->rows] : NAN;
        cell = isnan(cell) ? NAN : cell; /* another NaN's spare bits could pass for text */
        return pla_buffer_append(&table->cells, &cell, sizeof cell, table->error);
    }
    size_t word = (size_t)column->indices[table->rows];
    if (word >= column->word_count || !column->words[word])
        return refuse_cell(table, index, "has an index that is not that of a word");
    const char *text = column->words[word];
    PLA_TRY(trim(job, &text));
    pla_status status = pla_builder_add_text(table, text, '.');
    return status == PLA_ERROR_DATA ? refuse_cell(table, index, "is not UTF-8 text") : status;
}

static bool all_have_names(const pla_table_column *columns, size_t count) {
    for (size_t c = 0; c < count; c++)
        if (!columns[c].name)
            return false;
    return true;
}

static pla_status copy(copying *job, size_t count, size_t targets, size_t rows) {
    pla_builder *table = &job->table;
    PLA_TRY(pla_check_size(rows, count, table->origin, "inputs", table->error));
    if (!job->columns || targets >= count)
        return PLA_FAIL(table->error, PLA_ERROR_OPTION, "%s has no column beside its %zu targets",
                        table->origin, targets);
    for (size_t c = 0; c < count; c++)
        PLA_TRY(add_name(job, c));
    PLA_TRY(pla_builder_settle_names(table, all_have_names(job->columns, count), ""));
    for (size_t c = count - targets; c < count; c++)
        PLA_TRY(pla_buffer_append(&table->targets, &c, sizeof c, table->error));
    for (; table->rows < rows; table->rows++)
        for (size_t c = 0; c < count; c++)
            PLA_TRY(add_cell(job, c));
    return PLA_OK;
}

pla_status pla_data_from_table(const pla_table_column *columns, size_t count, size_t targets,
                               size_t rows, pla_data **data, pla_error *error) {
    *data = NULL;
    copying job = {.table = {.origin = "the table", .error = error}, .columns = columns};
    pla_status status = copy(&job, count, targets, rows);
    free(job.trimmed.bytes);
    pla_data parts = pla_builder_parts(&job.table);
    if (status != PLA_OK) {
        pla_data_free_parts(&parts);
        return status;
    }
    parts.table.header = all_have_names(columns, count);
    parts.table.target_chosen = true;
    return pla_data_create(&parts, data, error);
}
