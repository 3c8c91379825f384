/* A recurrent cell's loop through time. Its nodes are ordinary ops, which here see one step of each
 * sequence. Every step of every node is put into a sequence and taken out again on the way back, as
 * what no one reads costs nothing. What does not depend on a state, and the changes of the weights,
 * are found outside the loop for all steps at once. */
#include "graph/walk.h"

typedef struct {
    const pla_net *net;
    const pla_node *nodes;
    int start, end;
    pla_node_state *step; /* [end + 1] */
    pla_tensor *states;   /* [end + 1]: what each state hands to the next round */
    pla_tensor *own;      /* [end + 1]: this step's moves, or errors */
    pla_scan scan;
} cell;

#define EACH_LOOPED(c)                                                                             \
    for (int i = (c).start; i <= (c).end; i++)                                                     \
        if ((c).nodes[i].looped)

/* Starts the states from `starts`, or from zero, and opens the loop. */
static bool enter(cell *c, const pla_net *net, int end, const pla_tensor *starts, bool backwards) {
    const pla_node *nodes = net->graph->nodes;
    size_t count = (size_t)end + 1;
    *c = (cell){net,
                nodes,
                nodes[end].scan_start,
                end,
                pla_net_array(net, count, sizeof *c->step),
                pla_net_array(net, count, sizeof *c->states),
                .own = pla_net_array(net, count, sizeof *c->own)};
    if (net->program->out_of_memory)
        return false;
    EACH_LOOPED(*c) {
        if (nodes[i].next)
            c->states[i] = starts ? PLA_MAP(net->program, PLA_COPY, .in = {starts[i]})
                                  : pla_zeros(net->program, PLA_BATCH, nodes[i].shape.channels);
    }
    c->scan = pla_start_scan(net->program, nodes[end].shape.width, backwards);
    return true;
}

static void take_node(cell *c, const pla_pass *pass, int node) {
    if (!c->step[node].value)
        c->step[node].value = c->step[node].result =
            pla_take_step(&c->scan, pass->nodes[node].value);
}

static pla_use use_in_step(cell *c, const pla_pass *pass, int node) {
    for (int side = 0; side < pla_input_count(&c->nodes[node]); side++)
        take_node(c, pass, c->nodes[node].inputs[side]);
    take_node(c, pass, node);
    return pla_use_of(c->net, c->step, node);
}

static void hand_on(const cell *c, int state, pla_tensor value) {
    PLA_MAP(c->net->program, PLA_COPY, .out = c->states[state], .in = {value});
}

void pla_scan_predict(const pla_pass *pass, int end) {
    const pla_net *net = pass->net;
    cell c;
    if (!enter(&c, net, end, net->starts, false))
        return;
    EACH_LOOPED(c) {
        pla_use use = use_in_step(&c, pass, i);
        c.step[i].value = c.nodes[i].next ? c.states[i] : use.node->op->predict(&use);
    }
    EACH_LOOPED(c) {
        pass->nodes[i].value = pass->nodes[i].result = pla_put_step(&c.scan, c.step[i].value);
    }
    EACH_LOOPED(c) {
        if (c.nodes[i].next)
            hand_on(&c, i, c.step[c.nodes[i].next].value);
    }
    pla_end_repeat(net->program);
    EACH_LOOPED(c) {
        if (net->carried[i] && !net->has_run)
            PLA_MAP(net->program, PLA_COPY, .out = net->carried[i], .in = {c.states[i]});
    }
}

static pla_tensor move_of(const cell *c, const pla_tensor *moves, int node) {
    return c->nodes[node].looped ? c->own[node] : pla_take_step(&c->scan, moves[node]);
}

static bool is_moved(const pla_node *nodes, int end, const pla_tensor *moves) {
    for (int i = nodes[end].scan_start; i <= end; i++)
        for (int side = 0; side < pla_input_count(&nodes[i]); side++)
            if (moves[nodes[i].inputs[side]])
                return true;
    return false;
}

void pla_scan_change(const pla_pass *base, int end, pla_tensor *moves) {
    const pla_net *net = base->net;
    cell c;
    if (!is_moved(net->graph->nodes, end, moves) || !enter(&c, net, end, NULL, false))
        return;
    EACH_LOOPED(c) {
        const pla_node *node = &c.nodes[i];
        pla_use use = use_in_step(&c, base, i);
        c.own[i] = node->next
                       ? c.states[i]
                       : node->op->predict_change(
                             &use, move_of(&c, moves, node->inputs[0]),
                             node->op->joins ? move_of(&c, moves, node->inputs[1]) : PLA_NONE);
    }
    moves[end] = pla_put_step(&c.scan, c.own[end]);
    EACH_LOOPED(c) {
        if (c.nodes[i].next)
            hand_on(&c, i, c.own[c.nodes[i].next]);
    }
    pla_end_repeat(net->program);
}

/* The error of a node whose step is over, which for a state's next value the future has a part in.
 */
static pla_tensor error_of(const cell *c, int node) {
    const pla_net *net = c->net;
    pla_tensor error = c->own[node];
    EACH_LOOPED(*c) {
        if (c->nodes[i].next == node) {
            error = pla_add(net->program, error, c->states[i]);
            error = net->relay ? net->relay(net->relay_context, error) : error;
        }
    }
    return error;
}

/* Nodes that get the same error, as those of a sum do, share its sequence. */
static pla_tensor put_error(const cell *c, const pla_tensor *errors, int node) {
    for (int later = c->end - 1; later > node; later--)
        if (c->own[later] == c->own[node] && errors[later])
            return errors[later];
    return pla_put_step(&c->scan, c->own[node]);
}

void pla_scan_send_back(const pla_pass *pass, int end, pla_tensor *errors) {
    const pla_net *net = pass->net;
    cell c;
    if (!enter(&c, net, end, NULL, true))
        return;
    c.own[end] = pla_take_step(&c.scan, errors[end]);
    for (int i = end; i >= c.start; i--) {
        const pla_node *node = &c.nodes[i];
        if (!node->looped || node->next || !(c.own[i] = error_of(&c, i)))
            continue;
        pla_use use = use_in_step(&c, pass, i);
        for (int side = 0; side < pla_input_count(node); side++) {
            pla_tensor *sum = &c.own[node->inputs[side]];
            *sum = pla_add(net->program, *sum, node->op->send_back(&use, c.own[i], side));
        }
    }
    for (int i = end - 1; i >= c.start; i--)
        if (!c.nodes[i].looped || c.nodes[i].parameter_count)
            errors[i] = c.own[i] ? put_error(&c, errors, i) : PLA_NONE;
    EACH_LOOPED(c) {
        if (c.nodes[i].next)
            hand_on(&c, i,
                    c.own[i] ? c.own[i]
                             : pla_zeros(net->program, PLA_BATCH, c.nodes[i].shape.channels));
    }
    pla_end_repeat(net->program);
}
