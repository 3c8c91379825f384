#include "model/usual_net.h"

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
