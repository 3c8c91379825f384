#include "formats/roles.h"

#include <math.h>
#include <stdio.h>

#include "base/spelling.h"

enum { NAMES_SHOWN = 12 };

typedef struct {
    pla_builder *table;
    pla_data named; /* the table, for its names */
    size_t weight;
} assignment;

/* By name, or by number from 1. */
static size_t column_named(const pla_data *table, const char *name) {
    size_t found = pla_table_find(&table->table, table->inputs.columns, name, 0);
    double number;
    if (found == PLA_NO_COLUMN && pla_parse_number(name, '.', &number) && number >= 1 &&
        number <= (double)table->inputs.columns && number == floor(number))
        return (size_t)number - 1;
    return found;
}

pla_status pla_find_column(const pla_data *table, const char *wanted, size_t *column,
                           pla_error *error) {
    size_t columns = table->inputs.columns;
    *column = column_named(table, wanted);
    if (*column != PLA_NO_COLUMN)
        return PLA_OK;
    if (!table->table.header)
        return PLA_FAIL(error, PLA_ERROR_DATA,
                        "%s has no column \"%s\": it has no header, so give a number from 1 to %zu",
                        table->origin, wanted, columns);
    char list[NAMES_SHOWN * 32] = "";
    for (size_t c = 0; c < columns && c < NAMES_SHOWN; c++) {
        const char *name = pla_table_name(&table->table, c);
        (void)snprintf(list + strlen(list), sizeof list - strlen(list), c ? ", %s" : "%s",
                       strlen(name) < 30 ? name : "...");
    }
    return PLA_FAIL(error, PLA_ERROR_DATA, "%s has no column \"%s\"; its columns are %s%s",
                    table->origin, wanted, list, columns > NAMES_SHOWN ? ", ..." : "");
}

static pla_status add_target(const assignment *job, size_t column) {
    pla_builder *table = job->table;
    if (column == job->weight ||
        pla_is_among(column, table->targets.bytes, table->targets.size / sizeof column))
        return PLA_FAIL(table->error, PLA_ERROR_OPTION,
                        "%s: the column \"%s\" is given twice as a target or the weights",
                        table->origin, pla_builder_name(table, column));
    return pla_buffer_append(&table->targets, &column, sizeof column, table->error);
}

static pla_status add_named_target(const assignment *job, const char *name) {
    size_t column;
    PLA_TRY(pla_find_column(&job->named, name, &column, job->table->error));
    return add_target(job, column);
}

/* "a,b" is two targets, unless a column has that name. */
static pla_status add_named_targets(const assignment *job, const char *names) {
    if (column_named(&job->named, names) != PLA_NO_COLUMN)
        return add_named_target(job, names);
    char *list = strdup(names), *rest = list;
    pla_status status = list ? PLA_OK : PLA_OUT_OF_MEMORY(job->table->error);
    while (rest && status == PLA_OK) {
        const char *name = strsep(&rest, ",");
        status = add_named_target(job, name + strspn(name, " "));
    }
    free(list);
    return status;
}

static pla_status add_last_column(const assignment *job) {
    size_t last = job->table->columns - 1;
    return add_target(job, last > 0 && last == job->weight ? last - 1 : last);
}

pla_status pla_assign_roles(pla_builder *table, bool header, const pla_read_options *options,
                            const pla_transform *known, pla_data *parts) {
    const char *target = options->target, *weight = options->weight;
    assignment job = {table, pla_builder_parts(table), PLA_NO_COLUMN};
    job.named.table.header = header;
    /* A model can do without the weights, and without its own target. */
    if (weight && known)
        job.weight = column_named(&job.named, weight);
    else if (weight)
        PLA_TRY(pla_find_column(&job.named, weight, &job.weight, table->error));
    if (known && target && strcmp(target, known->targets.items->name) == 0 &&
        column_named(&job.named, target) == PLA_NO_COLUMN)
        target = NULL;
    if (target || !options->unlabelled)
        PLA_TRY(target ? add_named_targets(&job, target) : add_last_column(&job));
    *parts = pla_builder_parts(table);
    parts->table.header = header;
    parts->table.weight = job.weight;
    parts->table.target_chosen = target != NULL;
    return PLA_OK;
}
