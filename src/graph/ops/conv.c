/* A dense layer at each place of a window: y = unfold(x) W + b, with W [taps × inputs, channels].
 * As in other libraries, the window is not mirrored. */
#include "graph/ops/linear.h"
#include "graph/ops/window.h"

static void build(pla_graph_builder *b, const pla_op *op) {
    int channels = pla_size_argument(b, "its number of channels", 0);
    pla_window_options options = {.height = pla_size_argument(b, "the size of its window", 0)};
    options.width = pla_current(b)->shape.kind == PLA_IMAGE
                        ? pla_size_argument(b, "its window's width", options.height)
                        : options.height;
    options.stride = pla_whole_option(b, "stride", 1, 1);
    options.dilation = pla_whole_option(b, "dilation", 1, 1);
    options.pad = pla_text_option(b, "pad", "0");
    pla_node node = pla_windowed_node(b, op, options);
    node.shape.channels = channels;
    pla_append_linear(b, node, pla_unfolded_columns(&node.window), true, NULL);
}

static pla_tensor convolved(const pla_use *use, pla_tensor x, pla_tensor bias) {
    return pla_scaled(
        use, pla_convolve(use->program, &use->node->window, x, use->weights[PLA_WEIGHT]), bias);
}

static pla_tensor predict(const pla_use *use) {
    return convolved(use, use->input, pla_bias_of(use));
}

static pla_tensor predict_change(const pla_use *use, pla_tensor move, pla_tensor other_move) {
    (void)other_move;
    return convolved(use, move, PLA_NONE);
}

static pla_tensor send_back(const pla_use *use, pla_tensor error, int side) {
    (void)side;
    pla_product_form form;
    pla_tensor right = pla_way_back(use, &form);
    return pla_scaled(use, pla_convolve_back(use->program, &use->node->window, form, error, right),
                      PLA_NONE);
}

static void accumulate(const pla_use *use, pla_tensor error, pla_tensor *changes) {
    pla_linear_changes(use,
                       pla_convolve_change(use->program, &use->node->window, use->input, error),
                       error, changes);
}

const pla_op pla_op_conv = {"conv",
                            build,
                            PLA_MAKES_LAYER,
                            .takes_packed = true,
                            .predict = predict,
                            .predict_change = predict_change,
                            .send_back = send_back,
                            .accumulate = accumulate};
