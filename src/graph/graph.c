#include "graph/graph.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "base/spelling.h"
#include "program/expression.h"

#define SPACES " \t\r\n"

typedef struct {
    pla_graph *graph;
    pla_arena *memory;
    int outputs;
    int output_layer; /* its node, once it has been added */
} parser;

static pla_status add_node(parser *p, const pla_op *op, int units, pla_error *error) {
    pla_graph *graph = p->graph;
    if (graph->node_count > PLA_MOST_NODES)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "a net may have at most %d layers and activations",
                        PLA_MOST_NODES);
    int index = graph->node_count++, inputs = graph->nodes[index - 1].width;
    pla_node *node = &graph->nodes[index];
    *node = (pla_node){op, index - 1, inputs, .first_parameter = graph->parameter_count};
    if (!op->parameters)
        return PLA_OK;

    pla_parameter_shape shapes[PLA_MOST_PARAMETERS];
    node->width = units;
    node->layer = graph->site_count;
    node->parameter_count = op->parameters(inputs, units, shapes);
    graph->sites[graph->site_count++] = index;
    for (int i = 0; i < node->parameter_count; i++) {
        const char *name = pla_arena_print(p->memory, "layer%d.%s", node->layer, shapes[i].name);
        if (!name)
            return PLA_OUT_OF_MEMORY(error);
        graph->parameters[graph->parameter_count++] = (pla_parameter){name, node->layer, shapes[i]};
    }
    return PLA_OK;
}

static pla_status add_output_layer(parser *p, pla_error *error) {
    const pla_op *dense;
    PLA_TRY(pla_find_op("dense", &dense, error));
    p->output_layer = p->graph->node_count;
    return add_node(p, dense, p->outputs, error);
}

static pla_status add_custom(parser *p, const char *item, pla_error *error) {
    const pla_op *op;
    PLA_TRY(pla_custom_op(item, p->memory, &op, error));
    return add_node(p, op, 0, error);
}

/* Cuts off the text up to the next comma that is not in brackets; NULL is left after the last. */
static char *next_item(char **items) {
    char *item = *items + strspn(*items, SPACES), *end = item;
    for (int open = 0; *end && (*end != ',' || open > 0); end++)
        open += (*end == '(') - (*end == ')');
    *items = *end ? end + 1 : NULL;
    *end = '\0';
    return item;
}

/* One item between commas: a word, and a size if its op has weights. */
static pla_status add_item(parser *p, char *item, int position, pla_error *error) {
    if (pla_is_custom(item))
        return add_custom(p, item, error);
    char *rest;
    const char *word = strtok_r(item, SPACES, &rest);
    if (!word)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "item %d of the net is empty", position);
    const char *size = strtok_r(NULL, SPACES, &rest), *extra = size;
    const pla_op *op = NULL;
    double units = 0;
    if (strcmp(word, "output") != 0)
        PLA_TRY(pla_find_op(word, &op, error));
    if (p->output_layer && (!op || op->parameters))
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "item %d of the net: only activations may follow 'output'", position);
    if (op && op->parameters) {
        if (!size || !pla_parse_number(size, '.', &units) || units != floor(units) || units < 1 ||
            units > PLA_MOST_UNITS)
            return PLA_FAIL(error, PLA_ERROR_OPTION,
                            "item %d of the net: '%s' needs a size from 1 to %d, not '%s'",
                            position, word, PLA_MOST_UNITS, size ? size : "");
        extra = strtok_r(NULL, SPACES, &rest);
    }
    if (extra)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "item %d of the net: unexpected '%s' after '%s' (is a comma missing?)",
                        position, extra, word);
    return op ? add_node(p, op, (int)units, error) : add_output_layer(p, error);
}

static pla_status finish(parser *p, pla_error *error) {
    pla_graph *graph = p->graph;
    const pla_node *last = &graph->nodes[graph->node_count - 1];
    if (last->layer && last->width != p->outputs)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "the net ends in '%s %d', but the data needs %d output%s; if that layer is "
                        "hidden, add ', output'",
                        last->op->name, last->width, p->outputs, p->outputs == 1 ? "" : "s");
    if (!last->layer && !p->output_layer)
        PLA_TRY(add_output_layer(p, error));
    graph->sites[graph->site_count - 1] = graph->node_count - 1;
    return PLA_OK;
}

static const char *write_text(const parser *p, size_t given_length) {
    const pla_graph *graph = p->graph;
    size_t room = given_length + 32 * (size_t)graph->node_count, used = 0;
    char *text = pla_arena_array(p->memory, room, 1);
    for (int i = 1; text && i < graph->node_count; i++) {
        const pla_node *node = &graph->nodes[i];
        bool placed = i == p->output_layer && i < graph->node_count - 1;
        used += (size_t)snprintf(text + used, room - used, i > 1 ? ", %s" : "%s",
                                 placed ? "output" : node->op->name);
        if (node->layer && !placed)
            used += (size_t)snprintf(text + used, room - used, " %d", node->width);
    }
    return text;
}

pla_status pla_graph_parse(const char *text, int inputs, int outputs, pla_arena *memory,
                           pla_graph *graph, pla_error *error) {
    size_t room = PLA_MOST_NODES + 1;
    *graph =
        (pla_graph){pla_arena_array(memory, room, sizeof(pla_node)),
                    pla_arena_array(memory, room * PLA_MOST_PARAMETERS, sizeof(pla_parameter)),
                    pla_arena_array(memory, room, sizeof(int)), .node_count = 1, .site_count = 1};
    char *items = pla_arena_print(memory, "%s", text + strspn(text, SPACES));
    if (!graph->nodes || !graph->parameters || !graph->sites || !items)
        return PLA_OUT_OF_MEMORY(error);
    graph->nodes[0].width = inputs;
    parser p = {graph, memory, .outputs = outputs};
    if (*items)
        for (int position = 1; items; position++)
            PLA_TRY(add_item(&p, next_item(&items), position, error));
    PLA_TRY(finish(&p, error));
    graph->text = write_text(&p, strlen(text));
    return graph->text ? PLA_OK : PLA_OUT_OF_MEMORY(error);
}
