#include "clamp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

enum { CHUNK_ROWS = 256 };

typedef struct {
    float *floats;
    size_t count, room;
} growing;

static pla_status append(const pla_array *rows, void *context, pla_error *error) {
    growing *all = context;
    size_t more = rows->rows * rows->columns;
    if (more == 0)
        return PLA_OK;
    if (all->count + more > all->room) {
        float *grown = reallocarray(all->floats, all->count + more, 2 * sizeof *grown);
        if (!grown)
            return OUT_OF_MEMORY(error);
        *all = (growing){grown, all->count, 2 * (all->count + more)};
    }
    memcpy(all->floats + all->count, rows->values, more * sizeof(float));
    all->count += more;
    return PLA_OK;
}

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
    const char *path = rest + 1;
    if (output)
        TRY(output_check(output, &path, 1, error));
    growing values = {0};
    pla_origin origin;
    pla_signal_options reading = {.missing = true, .rows_only = true};
    pla_status status =
        pla_signals_scan(path, &reading, CHUNK_ROWS, append, &values, &origin, error);
    job->layers[layer].given = values.floats;
    TRY(status);
    size_t units = pla_settler_units(job->settler, layer);
    if (origin.length != units)
        return FAIL(error, PLA_ERROR_DATA, "%s has %zu column%s of numbers, but layer %zu has %zu",
                    path, origin.length, plural(origin.length), layer, units);
    if (job->rows && origin.count != job->rows)
        return FAIL(error, PLA_ERROR_DATA, "%s has %zu row%s, but the file before it has %zu", path,
                    origin.count, plural(origin.count), job->rows);
    job->rows = origin.count;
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
