#include "model/usual_net.h"

#include "graph/sites.h"

enum { FIRST_CHANNELS = 16, MOST_CHANNELS = 64, FEWEST_STAGES = 2, MOST_LAST_PIXELS = 64 };

/* Stages that halve the picture and double its channels, until a dense layer can take it in. */
static const char *convolutional_net(int height, int width, pla_arena *memory) {
    const char *net = "";
    int channels = FIRST_CHANNELS;
    for (int stage = 1; net;
         stage++, channels = channels < MOST_CHANNELS ? 2 * channels : channels) {
        bool pools = height >= 4 && width >= 4;
        net = pla_arena_print(memory, "%sconv %d 3 pad=same, relu, %s", net, channels,
                              pools ? "maxpool 2, " : "");
        height /= 1 + pools;
        width /= 1 + pools;
        if (stage >= FEWEST_STAGES && (!pools || height * width <= MOST_LAST_PIXELS))
            break;
    }
    return net ? pla_arena_print(memory, "%sdense 128, relu", net) : NULL;
}

const char *pla_usual_net(const pla_data *data, pla_arena *memory) {
    if (data->shape.kind == PLA_SEQUENCE)
        return data->shape.symbols ? "embedding 32, lstm 128" : "lstm 64";
    if (data->shape.kind == PLA_IMAGE && !data->dense_by_default)
        return convolutional_net(data->shape.height, data->shape.width, memory);
    return "dense 256, relu, dense 256, relu";
}

static bool is_rectifier(const char *op) {
    return strcmp(op, "relu") == 0 || strcmp(op, "leaky-relu") == 0 || strcmp(op, "gelu") == 0;
}

/* The classes start far apart. Under a rectifier each has its own sixth of the units at work, and
 * has to pay in energy for those of the others: that is what tells a row's class. */
void pla_set_classes_apart(pla_graph *graph) {
    const pla_node *core = &graph->nodes[graph->cores[1]];
    pla_parameter *own = &graph->parameters[core->first_parameter];
    if (graph->site_count == 2 || core->parameter_count == 0 || own->shape.init)
        return;
    own->shape.init = "normal:2";
    const pla_node *activation = &graph->nodes[pla_activity_node(graph, graph->sites[1])];
    if (core->parameter_count > 1 && is_rectifier(activation->op->name))
        own[1].shape.start = -2;
}
