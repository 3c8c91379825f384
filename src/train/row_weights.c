#include "train/row_weights.h"

#include <float.h>
#include <math.h>

#include "base/status.h"

static double own_weight(const pla_examples *examples, size_t example) {
    return examples->weights ? examples->weights[example] : 1;
}

static int32_t label_of(const pla_examples *examples, size_t example) {
    return ((const int32_t *)examples->targets.values)[examples->rows[example]];
}

static double weight_of(const pla_examples *examples, size_t example, const double *class_weights,
                        const double *class_sizes) {
    double weight = own_weight(examples, example);
    if (class_weights)
        weight *= class_weights[label_of(examples, example)];
    return class_sizes ? weight / class_sizes[label_of(examples, example)] : weight;
}

static pla_status fill_source(pla_band *band, const double *class_weights, const double *sizes,
                              double mean, pla_arena *memory, double *heaviest, pla_error *error) {
    const pla_examples *examples = band->examples;
    float *values = pla_arena_array(memory, examples->targets.rows, sizeof *values);
    if (!values)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < examples->count; i++) {
        double weight = weight_of(examples, i, class_weights, sizes) / mean;
        if (!(weight <= FLT_MAX))
            return PLA_FAIL(error, PLA_ERROR_DATA,
                            "the rows' weights, with their classes', are too large");
        values[examples->rows[i]] = (float)weight;
        *heaviest = fmax(*heaviest, weight);
    }
    band->sources[PLA_SOURCE_WEIGHTS] =
        (pla_source){PLA_SOURCE_FLOATS, values, examples->targets.rows, .columns = 1};
    return PLA_OK;
}

pla_status pla_weigh_rows(pla_bands *bands, pla_weighing weighing, pla_arena *memory,
                          double *heaviest, pla_error *error) {
    const pla_examples *first = bands->items->examples;
    double *sizes =
        weighing.balanced ? pla_arena_array(memory, first->targets.columns, sizeof *sizes) : NULL;
    if (weighing.balanced && !sizes)
        return PLA_OUT_OF_MEMORY(error);
    const pla_band *end = bands->items + bands->count;
    for (const pla_band *band = bands->items; sizes && band < end; band++)
        for (size_t i = 0; i < band->examples->count; i++)
            sizes[label_of(band->examples, i)] += own_weight(band->examples, i);
    double mean = weighing.to_mean_one ? 0 : 1;
    for (const pla_band *band = bands->items; weighing.to_mean_one && band < end; band++)
        for (size_t i = 0; i < band->examples->count; i++)
            mean +=
                weight_of(band->examples, i, weighing.class_weights, sizes) / (double)bands->rows;
    if (mean == 0)
        return PLA_FAIL(error, PLA_ERROR_DATA,
                        "the rows' weights, with their classes', are all zero");
    for (size_t i = 0; i < bands->count; i++)
        PLA_TRY(fill_source(&bands->items[i], weighing.class_weights, sizes, mean, memory, heaviest,
                            error));
    return PLA_OK;
}
