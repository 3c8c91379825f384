#include "graph/init.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "base/spelling.h"

/* The scaled ones are uniform, with variance gain / (inputs + output_share × outputs). */
struct pla_distribution {
    const char *name;
    double gain, output_share;
    bool takes_size, normal;
};

static const struct pla_distribution distributions[] = {
    {"fan-in", .gain = 1. / 3}, /* within ±1 / √inputs */
    {"he", .gain = 2},
    {"glorot", .gain = 2, .output_share = 1},
    {"lecun", .gain = 1},
    {"zero", .gain = 0},
    {"uniform", .takes_size = true},
    {"normal", .takes_size = true, .normal = true},
};

pla_status pla_init_parse(const char *text, pla_init *init, pla_error *error) {
    char name[64];
    size_t index, length = strcspn(text, ":");
    (void)snprintf(name, sizeof name, "%.*s", (int)(length < sizeof name ? length : sizeof name),
                   text);
    PLA_TRY(PLA_FIND_NAME("initialiser", name, distributions, &index, error));
    *init = (pla_init){.distribution = &distributions[index]};
    if (!init->distribution->takes_size)
        return text[length]
                   ? PLA_FAIL(error, PLA_ERROR_OPTION, "initialiser '%s' takes no size", name)
                   : PLA_OK;
    if (!text[length] || !pla_parse_number(text + length + 1, '.', &init->size) ||
        init->size <= 0 || init->size > FLT_MAX / 8)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "initialiser '%s' needs a positive size, as in '%s:0.1'", text, name);
    return PLA_OK;
}

void pla_init_fill(const pla_init *init, pla_random stream, const pla_view *matrix) {
    const struct pla_distribution *d = init->distribution;
    double fan = (double)matrix->rows + d->output_share * (double)matrix->columns;
    double size = d->takes_size ? init->size : sqrt(3 * d->gain / fan);
    for (size_t r = 0; r < matrix->rows; r++)
        for (size_t c = 0; c < matrix->columns; c++) {
            double draw =
                d->normal ? pla_random_normal(&stream) : 2 * pla_random_uniform(&stream) - 1;
            matrix->values[r * matrix->stride + c] = (float)(size * draw);
        }
}

void pla_init_weights(const pla_graph *graph, const pla_init *init, uint64_t seed,
                      const pla_view *weights) {
    for (int i = 0; i < graph->parameter_count; i++) {
        const pla_parameter_shape *shape = &graph->parameters[i].shape;
        pla_init own = *init;
        if (shape->init)
            (void)pla_init_parse(shape->init, &own, NULL); /* it was checked with its item */
        if (!shape->bias)
            pla_init_fill(&own, pla_random_stream(seed, PLA_RANDOM_WEIGHTS, (uint32_t)i),
                          &weights[i]);
        for (int c = 0; shape->bias && c < shape->columns; c++)
            weights[i].values[c] = shape->start;
    }
}
