/* y = f(x), element by element. The formulas are in kernels/formulas.h. */
#include "graph/builder.h"

typedef struct {
    pla_formula value, change, back;
    bool slope_needs_input; /* the output usually tells the slope, and then x need not be kept */
    bool change_needs_output;
} formulas;

static pla_tensor predict(const pla_use *use) {
    const formulas *f = use->node->op->details;
    return PLA_MAP(use->program, f->value, .in = {use->input});
}

static pla_tensor predict_change(const pla_use *use, pla_tensor move, pla_tensor other_move) {
    (void)other_move;
    const formulas *f = use->node->op->details;
    return PLA_MAP(use->program, f->change,
                   .in = {move, use->input, f->change_needs_output ? use->output : PLA_NONE});
}

static pla_tensor send_back(const pla_use *use, pla_tensor error, int side) {
    (void)side;
    const formulas *f = use->node->op->details;
    return PLA_MAP(use->program, f->back,
                   .in = {error, f->slope_needs_input ? use->input : use->output});
}

#define ACTIVATION(name, F, rises, ...)                                                            \
    {                                                                                              \
        name, pla_build_plain, PLA_ACTIVATES,                                                      \
            .takes_packed = true, .keeps_order = (rises), .predict = predict,                      \
            .predict_change = predict_change, .send_back = send_back,                              \
            .details = &(const formulas) {                                                         \
            F, F##_CHANGE, F##_BACK, __VA_ARGS__                                                   \
        }                                                                                          \
    }

const pla_op pla_op_sigmoid = ACTIVATION("sigmoid", PLA_SIGMOID, true, false, true);
const pla_op pla_op_tanh = ACTIVATION("tanh", PLA_TANH, true, false, true);
const pla_op pla_op_relu = ACTIVATION("relu", PLA_RELU, true, false, false);
const pla_op pla_op_leaky_relu = ACTIVATION("leaky-relu", PLA_LEAKY_RELU, true, false, false);
const pla_op pla_op_gelu = ACTIVATION("gelu", PLA_GELU, false, true, true);

/* Flat everywhere, so no error passes back through it. */
const pla_op pla_op_step = {"step",
                            pla_build_plain,
                            PLA_ACTIVATES,
                            .takes_packed = true,
                            .predict = predict,
                            .details = &(const formulas){.value = PLA_STEP}};
