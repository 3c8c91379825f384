/* Setting a graph up in a program: its weights, its sites, and its dealings with the batch. */
#include <string.h>

#include "graph/sites.h"
#include "graph/walk.h"

void *pla_net_array(const pla_net *net, size_t count, size_t size) {
    void *items = pla_arena_array(net->memory, count, size);
    net->program->out_of_memory |= !items;
    return items;
}

/* Goes back from `node` to the sites that it reads. `seen` holds the last site to visit a node. */
static void find_feeders(pla_net *net, int site, int node, int *seen) {
    const pla_node *own = &net->graph->nodes[node];
    for (int side = 0; side < pla_input_count(own); side++) {
        int input = own->inputs[side];
        if (pla_is_site(net, input)) {
            net->feeds[net->site_at[input] * net->graph->site_count + site] = true;
        } else if (seen[input] != site) {
            seen[input] = site;
            find_feeders(net, site, input, seen);
        }
    }
}

static void index_sites(pla_net *net) {
    size_t nodes = (size_t)net->graph->node_count, sites = (size_t)net->graph->site_count;
    int *seen = pla_net_array(net, nodes, sizeof *seen);
    memset(net->site_at, 0, nodes * sizeof *net->site_at);
    memset(net->feeds, 0, sites * sites);
    for (size_t site = 0; site < sites; site++)
        net->site_at[net->sites[site]] = (int)site;
    for (int site = 1; seen && site < (int)sites; site++)
        find_feeders(net, site, net->sites[site], seen);
}

static void start_states(pla_net *net) {
    pla_program *program = net->program;
    for (int i = 1; i < net->graph->node_count; i++) {
        const pla_node *node = &net->graph->nodes[i];
        if (node->next && net->mode.carries_state) {
            net->carried[i] = pla_new_tensor(program, PLA_STATE, PLA_BATCH, node->shape.channels);
            net->starts[i] =
                pla_advance(program, PLA_NONE, pla_fed(program, PLA_FED_CARRY), net->carried[i]);
        } else if (node->next) {
            net->starts[i] = pla_zeros(program, PLA_BATCH, node->shape.channels);
        }
    }
}

bool pla_net_start(pla_net *net, pla_program *program, const pla_graph *graph,
                   const pla_view *weights, pla_net_mode mode, pla_arena *memory) {
    size_t parameters = (size_t)graph->parameter_count, nodes = (size_t)graph->node_count,
           sites = (size_t)graph->site_count;
    *net = (pla_net){program, graph, memory, .mode = mode};
    net->weights = pla_net_array(net, parameters, sizeof(pla_tensor));
    net->feedback = pla_net_array(net, parameters, sizeof(pla_tensor));
    net->carried = pla_net_array(net, nodes, sizeof(pla_tensor));
    net->starts = pla_net_array(net, nodes, sizeof(pla_tensor));
    net->sites = pla_net_array(net, sites, sizeof(int));
    net->site_at = pla_net_array(net, nodes, sizeof(int));
    net->feeds = pla_net_array(net, sites * sites, sizeof(bool));
    if (program->out_of_memory)
        return false;
    for (size_t i = 0; i < parameters; i++)
        net->weights[i] = pla_external(program, &weights[i]);
    memcpy(net->sites, graph->sites, sites * sizeof(int));
    index_sites(net);
    start_states(net);
    return !program->out_of_memory;
}

void pla_net_place_after_activation(pla_net *net) {
    for (int site = 1; site < net->graph->site_count - 1; site++)
        net->sites[site] = pla_node_after_activation(net->graph, net->graph->sites[site]);
    index_sites(net);
}

static pla_tensor gather_like(const pla_net *net, int source, const pla_node *node) {
    return pla_gather_positions(net->program, source, pla_node_positions(node),
                                pla_node_columns(node));
}

pla_tensor pla_net_gather_input(const pla_net *net, double density) {
    return pla_with_density(net->program, gather_like(net, PLA_SOURCE_INPUTS, net->graph->nodes),
                            density);
}

pla_tensor pla_net_gather_target(const pla_net *net) {
    return gather_like(net, PLA_SOURCE_TARGETS, pla_output_node(net->graph));
}

pla_tensor pla_net_masked(const pla_net *net, int node, pla_tensor tensor) {
    const pla_node *own = &net->graph->nodes[node];
    if (!tensor || !own->shape.ragged)
        return tensor;
    pla_tensor real =
        pla_real_steps(net->program, own->clock, own->shape.width, own->shape.channels);
    return PLA_MAP(net->program, PLA_MULTIPLY, .in = {tensor, real});
}
