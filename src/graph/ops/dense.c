/* y = x W + b, with W [inputs, units]. */
#include "graph/op.h"

enum { WEIGHT, BIAS, PARAMETERS };

static int parameters(int inputs, int units, pla_parameter_shape shapes[PLA_MOST_PARAMETERS]) {
    shapes[WEIGHT] = (pla_parameter_shape){"weight", inputs, units, .bias = false};
    shapes[BIAS] = (pla_parameter_shape){"bias", 1, units, .bias = true};
    return PARAMETERS;
}

static pla_tensor predict(const pla_use *use) {
    return pla_product(use->program, PLA_PLAIN, use->input, use->weights[WEIGHT],
                       use->weights[BIAS]);
}

static pla_tensor predict_change(const pla_use *use, pla_tensor move) {
    return pla_product(use->program, PLA_PLAIN, move, use->weights[WEIGHT], PLA_NONE);
}

static pla_tensor send_back(const pla_use *use, pla_tensor error, pla_tensor feedback) {
    if (feedback)
        return pla_product(use->program, PLA_PLAIN, error, feedback, PLA_NONE);
    return pla_product(use->program, PLA_RIGHT_TRANSPOSED, error, use->weights[WEIGHT], PLA_NONE);
}

static void accumulate(const pla_use *use, pla_tensor error, pla_tensor *changes) {
    changes[WEIGHT] = pla_product(use->program, PLA_LEFT_TRANSPOSED, use->input, error, PLA_NONE);
    changes[BIAS] = pla_product(use->program, PLA_LEFT_TRANSPOSED, PLA_ONE, error, PLA_NONE);
}

const pla_op pla_op_dense = {
    "dense",   PLA_NEEDS_SLOPES,        parameters, predict, predict_change,
    send_back, .accumulate = accumulate};
