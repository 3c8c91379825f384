#include "graph/ops/window.h"

#include <string.h>

/* Also gives how many positions the padding falls short of keeping the size, at a stride of 1. */
static pla_slide slide_along(pla_graph_builder *b, int size, int taps, pla_window_options options,
                             int *lost) {
    const pla_shape shape = pla_current(b)->shape;
    double span = (double)(taps - 1) * options.dilation;
    if (span >= PLA_MOST_UNITS) {
        pla_complain(b, "its window is too large");
        span = 0;
    }
    bool causal = strcmp(options.pad, "causal") == 0, same = strcmp(options.pad, "same") == 0;
    int each_side = causal || same ? 0
                                   : pla_whole_word(b, "pad, unless it is 'same' or 'causal',",
                                                    options.pad, 0, 0);
    *lost = causal || same ? 0 : (int)span - 2 * each_side;
    if (causal && shape.kind != PLA_SEQUENCE)
        pla_complain(b, "pad=causal is for sequences, but its input is the picture %s",
                     pla_describe(shape).text);
    if (*lost < 0 && (shape.kind == PLA_SEQUENCE || each_side > span))
        pla_complain(b, "its padding is too wide for its window");
    if (*lost >= size && !shape.ragged)
        pla_complain(b, "its window spans %d, but its input is only %s", (int)span + 1,
                     pla_describe(shape).text);
    int places = *lost < size ? (size - *lost - 1) / options.stride + 1 : 1;
    return (pla_slide){
        size,           places,           taps,
        options.stride, options.dilation, causal ? (int)span : same ? (int)span / 2 : each_side};
}

static void follow_steps(pla_graph_builder *b, pla_node *node, int lost) {
    const pla_slide slide = node->window.across;
    const double unit = node->clock.stride, span = (double)(slide.taps - 1) * slide.dilation;
    if (unit * (slide.stride + span) + node->clock.reach + node->reach > PLA_MOST_UNITS)
        pla_complain(b, "it would span more than %d steps of the input", PLA_MOST_UNITS);
    if (pla_has_failed(b))
        return;
    b->graph->looks_ahead |= slide.before < span || slide.stride > 1;
    node->reach += node->clock.stride * slide.before;
    node->clock.reach += node->clock.stride * lost;
    node->clock.stride *= slide.stride;
}

pla_node pla_windowed_node(pla_graph_builder *b, const pla_op *op, pla_window_options options) {
    const pla_shape shape = pla_current(b)->shape;
    if (shape.kind == PLA_FLAT)
        pla_complain(b,
                     "it needs a picture or a sequence, but its input is %s ('reshape HEIGHT WIDTH "
                     "CHANNELS' or 'reshape STEPS CHANNELS' makes one)",
                     pla_describe(shape).text);
    int lost, unused;
    pla_slide across = slide_along(b, shape.width, options.width, options, &lost),
              down = {1, 1, 1, 1, 1, 0};
    if (shape.kind == PLA_IMAGE)
        down = slide_along(b, shape.height, options.height, options, &unused);
    if ((double)down.taps * across.taps * shape.channels > PLA_MOST_UNITS) {
        pla_complain(b, "its window is too large");
        down.taps = across.taps = 1;
    }
    if (shape.ragged && across.before + lost < (double)(across.taps - 1) * across.dilation)
        pla_append_weighing(b, PLA_REAL_STEPS); /* the window goes past a sequence's end */
    pla_node node = pla_node_for(b, op);
    node.window = (pla_window){down, across, shape.channels, node.packed};
    node.packed = false;
    node.shape.height = down.places;
    node.shape.width = across.places;
    if (shape.kind == PLA_SEQUENCE)
        follow_steps(b, &node, lost);
    return node;
}

pla_window pla_whole_window(pla_shape shape) {
    return (pla_window){{shape.height, 1, shape.height, 1, 1, 0},
                        {shape.width, 1, shape.width, 1, 1, 0},
                        .channels = shape.channels};
}
