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

pla_status pla_weigh_rows(pla_examples *examples, pla_weighing weighing, pla_source *weights,
                          double *heaviest, pla_error *error) {
    pla_arena *memory = &examples->memory;
    float *values = pla_arena_array(memory, examples->targets.rows, sizeof *values);
    double *sizes = weighing.balanced
                        ? pla_arena_array(memory, examples->targets.columns, sizeof *sizes)
                        : NULL;
    if (!values || (weighing.balanced && !sizes))
        return PLA_OUT_OF_MEMORY(error);
    for (size_t i = 0; sizes && i < examples->count; i++)
        sizes[label_of(examples, i)] += own_weight(examples, i);
    double mean = weighing.to_mean_one ? 0 : 1;
    for (size_t i = 0; weighing.to_mean_one && i < examples->count; i++)
        mean += weight_of(examples, i, weighing.class_weights, sizes) / (double)examples->count;
    if (mean == 0)
        return PLA_FAIL(error, PLA_ERROR_DATA,
                        "the rows' weights, with their classes', are all zero");
    for (size_t i = 0; i < examples->count; i++) {
        double weight = weight_of(examples, i, weighing.class_weights, sizes) / mean;
        if (!(weight <= FLT_MAX))
            return PLA_FAIL(error, PLA_ERROR_DATA,
                            "the rows' weights, with their classes', are too large");
        values[examples->rows[i]] = (float)weight;
        *heaviest = fmax(*heaviest, weight);
    }
    *weights = (pla_source){PLA_SOURCE_FLOATS, values, examples->targets.rows, .columns = 1};
    return PLA_OK;
}
