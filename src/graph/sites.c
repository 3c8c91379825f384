/* A node with a matrix of weights makes a layer, as does a recurrent cell. Its site moves on
 * through the sums and normalisations that it alone feeds, so that the site of a residual block is
 * its sum. The last layer's site is the net's output. */
#include "graph/sites.h"

#include <string.h>

static bool reads(const pla_node *reader, int node) {
    int count = pla_input_count(reader);
    return (count > 0 && reader->inputs[0] == node) || (count > 1 && reader->inputs[1] == node);
}

/* The node that alone reads `node`, or 0. */
static int sole_reader(const pla_graph *graph, int node) {
    int reader = 0;
    for (int i = node + 1; i < graph->node_count; i++)
        if (reads(&graph->nodes[i], node) && !graph->nodes[i].spare) {
            if (reader)
                return 0;
            reader = i;
        }
    return reader;
}

/* `roles` has a bit for each that the site moves through. */
static int moved_on(const pla_graph *graph, int node, unsigned roles) {
    for (int reader; (reader = sole_reader(graph, node)) &&
                     roles >> graph->nodes[reader].op->role & 1 && !graph->nodes[reader].in_cell;)
        node = reader;
    return node;
}

int pla_node_after_activation(const pla_graph *graph, int node) {
    return moved_on(graph, node, 1u << PLA_ACTIVATES | 1u << PLA_POOLS);
}

int pla_activity_node(const pla_graph *graph, int node) {
    for (int i = node + 1; i < graph->node_count; i++)
        if (reads(&graph->nodes[i], node) && graph->nodes[i].op->role == PLA_ACTIVATES)
            node = i;
    return node;
}

/* Marks the sites, for now with the numbers of their cores as `layer`. */
static int mark_sites(pla_graph *graph) {
    int count = 0, last = 0;
    for (int i = 1; i < graph->node_count; i++)
        if (graph->nodes[i].op->role == PLA_MAKES_LAYER && !graph->nodes[i].in_cell) {
            int site = moved_on(graph, i, 1u << PLA_EXTENDS_LAYER);
            count += !graph->nodes[site].layer;
            graph->nodes[site].layer = i;
            last = site > last ? site : last;
        }
    int core = graph->nodes[last].layer;
    graph->nodes[last].layer = 0;
    graph->nodes[graph->node_count - 1].layer = core;
    return count;
}

static void number_sites(pla_graph *graph) {
    graph->site_count = 1;
    for (int i = 1; i < graph->node_count; i++)
        if (graph->nodes[i].layer) {
            graph->cores[graph->site_count] = graph->nodes[i].layer;
            graph->sites[graph->site_count] = i;
            graph->nodes[i].layer = graph->site_count++;
        }
}

/* Each other node belongs to the first layer that it feeds. */
static void number_segments(pla_graph *graph) {
    for (int i = graph->node_count - 1; i > 0; i--) {
        const pla_node *node = &graph->nodes[i];
        for (int side = 0; side < pla_input_count(node) && !node->spare; side++) {
            pla_node *input = &graph->nodes[node->inputs[side]];
            if (input->op && (!input->layer || input->layer > node->layer))
                input->layer = node->layer;
        }
    }
}

static bool is_taken(const pla_graph *graph, int before, const char *name) {
    for (int i = before - 1; i >= 0; i--)
        if (graph->parameters[i].name && strcmp(graph->parameters[i].name, name) == 0)
            return true;
    return false;
}

/* "layer2.weight", "layer1.forget.bias"; and "layer2.weight2" for a second in one layer. */
static const char *name_for(pla_graph_builder *b, const pla_node *node, int index) {
    const char *first =
        pla_arena_print(b->memory, "layer%d.%s%s%s", node->layer, node->label ? node->label : "",
                        node->label ? "." : "", b->graph->parameters[index].shape.name);
    const char *name = first;
    for (int copy = 2; name && is_taken(b->graph, index, name); copy++)
        name = pla_arena_print(b->memory, "%s%d", first, copy);
    return name;
}

static void describe_parameters(pla_graph_builder *b, bool *learns_before) {
    pla_graph *graph = b->graph;
    for (int i = 1; i < graph->node_count; i++) {
        const pla_node *node = &graph->nodes[i];
        bool carries = node->next;
        for (int side = 0; side < pla_input_count(node); side++)
            carries |= learns_before[node->inputs[side]];
        learns_before[i] = carries || node->parameter_count;
        for (int p = node->first_parameter; p < node->first_parameter + node->parameter_count;
             p++) {
            pla_parameter *weight = &graph->parameters[p];
            weight->carries_error |= carries && !weight->shape.bias;
            if (weight->name)
                continue;
            weight->layer = node->layer;
            if (!(weight->name = name_for(b, node, p)))
                (void)PLA_OUT_OF_MEMORY(&b->failure);
        }
    }
}

bool pla_layers_use(const pla_graph *graph, const int *layers, int parameter) {
    for (; layers && *layers; layers++)
        for (const pla_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
            if (node->layer == *layers && parameter >= node->first_parameter &&
                parameter < node->first_parameter + node->parameter_count)
                return true;
    return false;
}

static void complain_of(pla_graph_builder *b, int node, const char *problem) {
    b->graph->item_count = b->graph->nodes[node].item;
    pla_complain(b, "%s", problem);
}

void pla_find_sites(pla_graph_builder *b) {
    pla_graph *graph = b->graph;
    if (b->current != graph->node_count - 1) {
        complain_of(b, graph->node_count - 1, "nothing uses its result");
        return;
    }
    size_t sites = (size_t)mark_sites(graph) + 1;
    graph->sites = pla_arena_array(b->memory, sites, sizeof(int));
    graph->cores = pla_arena_array(b->memory, sites, sizeof(int));
    bool *learns_before = pla_arena_array(b->memory, (size_t)graph->node_count, sizeof(bool));
    if (!graph->sites || !graph->cores || !learns_before) {
        (void)PLA_OUT_OF_MEMORY(&b->failure);
        return;
    }
    if (sites == 1) {
        pla_complain(b, "the net has no layer with weights");
        return;
    }
    number_sites(graph);
    number_segments(graph);
    describe_parameters(b, learns_before);
    for (int i = graph->node_count - 2; i > 0; i--) {
        bool used = graph->nodes[i].spare;
        for (int reader = i + 1; reader < graph->node_count && !used; reader++)
            used = reads(&graph->nodes[reader], i);
        if (!used && !pla_has_failed(b))
            complain_of(b, i,
                        "nothing uses its result: join it with 'add NAME', 'multiply NAME' or "
                        "'concat NAME'");
    }
}
