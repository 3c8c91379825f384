/* A model as JSON, for people and programs to inspect. */
#include "model/model.h"

static json_int_t count_weights(const pla_model *model, int first, int count) {
    size_t total = 0;
    for (int i = first; i < first + count; i++)
        total += model->weights[i].rows * model->weights[i].columns;
    return (json_int_t)total;
}

static json_t *describe_layers(const pla_model *model) {
    json_t *layers = json_array();
    for (int i = 0; i < model->graph.item_count; i++) {
        const pla_item *item = &model->graph.items[i];
        const pla_node *node = &model->graph.nodes[item->node];
        json_t *layer = json_pack(
            "{s:s, s:o*, s:i, s:I}", "op", item->word, "name",
            item->parameter_count ? json_sprintf("layer%d", node->layer) : NULL, "width",
            node->shape.channels, "parameters",
            item->tied ? 0 : count_weights(model, item->first_parameter, item->parameter_count));
        if (json_array_append_new(layers, layer) != 0) {
            json_decref(layers);
            return NULL;
        }
    }
    return layers;
}

char *pla_model_describe(const pla_model *model) {
    const pla_graph *graph = &model->graph;
    json_t *all =
        json_pack("{s:i, s:s, s:s, s:I, s:i, s:o, s:O?, s:o}", "format_version", PLA_FORMAT_VERSION,
                  "net", graph->text, "loss", model->loss->name, "parameters",
                  count_weights(model, 0, graph->parameter_count), "input_width",
                  pla_node_columns(graph->nodes), "layers", describe_layers(model), "training",
                  model->training, "transform", pla_transform_to_json(model->transform));
    char *text = all ? json_dumps(all, JSON_COMPACT) : NULL;
    json_decref(all);
    return text;
}
