#include "clamp.h"

#include <math.h>
#include <stdlib.h>

#include "failure.h"
#include "output.h"
#include "print.h"

typedef struct {
    pla_settler *settler;
    size_t layer_count, rows;
    pla_layer_values *layers;
    pla_equilibrium *equilibria;
    float *settled;
    pla_row_writer *writer;
} clamping;

/* Returns what follows the number, or NULL if there is no such layer. */
static const char *parse_layer(const clamping *job, const char *text, size_t *layer) {
    uint64_t number = 0;
    const char *rest = parse_digits(text, &number);
    *layer = (size_t)number;
    return number < job->layer_count ? rest : NULL;
}

static pla_status read_clamp(clamping *job, const char *text, const char *output,
                             pla_error *error) {
    size_t layer;
    const char *rest = parse_layer(job, text, &layer);
    if (!rest || *rest != '=' || !rest[1])
        return WRONG_CALL(error, "--clamp takes LAYER=FILE, with a layer from 0 to %zu, not \"%s\"",
                          job->layer_count - 1, text);
    if (job->layers[layer].given)
        return WRONG_CALL(error, "layer %zu is clamped twice", layer);
    const char *paths[] = {rest + 1, NULL};
    if (output)
        TRY(output_check(output, paths, 1, error));
    pla_signal_options reading = {.missing = true, .rows_only = true};
    pla_array values;
    TRY(pla_signals_sample(paths, &reading, SIZE_MAX, SIZE_MAX, 0, &values, &(pla_origin){0},
                           error));
    job->layers[layer].given = values.values;
    size_t units = pla_settler_units(job->settler, layer);
    if (values.columns != units)
        return FAIL(error, PLA_ERROR_DATA, "%s has %zu column%s of numbers, but layer %zu has %zu",
                    *paths, values.columns, plural(values.columns), layer, units);
    if (job->rows && values.rows != job->rows)
        return FAIL(error, PLA_ERROR_DATA, "%s has %zu row%s, but the file before it has %zu",
                    *paths, values.rows, plural(values.rows), job->rows);
    job->rows = values.rows;
    return PLA_OK;
}

static void print_equilibria(const clamping *job) {
    double energy = 0, distance = 0;
    for (size_t row = 0; row < job->rows; row++) {
        energy += job->equilibria[row].energy;
        distance = fmax(distance, job->equilibria[row].distance);
    }
    print_line(stderr,
               "settled %zu row%s: mean energy %.6g, distance from equilibrium at most %.2g",
               job->rows, plural(job->rows), energy / (double)job->rows, distance);
}

static pla_status settle(clamping *job, const text_list *clamps, const char *shown,
                         const char *path, pla_error *error) {
    size_t layer = job->layer_count - 1;
    const char *rest = shown ? parse_layer(job, shown, &layer) : "";
    if (!rest || *rest)
        return WRONG_CALL(error, "--layer takes a layer from 0 to %zu, not \"%s\"",
                          job->layer_count - 1, shown);
    for (size_t i = 0; i < clamps->count; i++)
        TRY(read_clamp(job, clamps->items[i], path, error));
    size_t units = pla_settler_units(job->settler, layer);
    job->layers[layer].settled = job->settled = calloc(job->rows + 1, units * sizeof(float));
    job->equilibria = calloc(job->rows + 1, sizeof *job->equilibria);
    if (!job->settled || !job->equilibria)
        return OUT_OF_MEMORY(error);
    TRY(pla_settler_run(job->settler, job->rows, job->layers, job->equilibria, error));
    TRY(pla_row_writer_create(path, &(pla_row_options){units, .prefix = "unit"}, &job->writer,
                              error));
    TRY(pla_row_writer_add(job->writer, job->settled, job->rows, error));
    TRY(pla_row_writers_commit(&job->writer, 1, error));
    print_equilibria(job);
    return PLA_OK;
}

pla_status clamp_and_settle(pla_settler *settler, const text_list *clamps, const char *shown,
                            const char *path, pla_error *error) {
    clamping job = {settler, .layer_count = 1};
    while (pla_settler_units(settler, job.layer_count))
        job.layer_count++;
    job.layers = calloc(job.layer_count, sizeof *job.layers);
    if (!job.layers)
        return OUT_OF_MEMORY(error);
    pla_status status = settle(&job, clamps, shown, path, error);
    for (size_t layer = 0; layer < job.layer_count; layer++)
        free((void *)job.layers[layer].given);
    pla_row_writer_free(job.writer);
    free(job.settled);
    free(job.equilibria);
    free(job.layers);
    return status;
}
