/* An op: one kind of node. It writes its own part of a step, and knows nothing of rules. */
#ifndef PLA_GRAPH_OP_H
#define PLA_GRAPH_OP_H

#include "base/arena.h"
#include "program/program.h"

enum { PLA_MOST_PARAMETERS = 2 };

/* The shape of one of an op's tensors of weights. */
typedef struct {
    const char *name;
    int rows, columns;
    bool bias; /* starts at zero, does not decay, and carries no error back */
} pla_parameter_shape;

/* One use of an op within a step. Errors are descent directions. */
typedef struct {
    pla_program *program;
    const struct pla_op *op;
    pla_tensor input, output;
    const pla_tensor *weights; /* the node's own */
} pla_use;

typedef struct pla_op {
    const char *name;
    unsigned has; /* of what a rule may need, such as PLA_NEEDS_SLOPES */
    /* Lists its weights, for that many inputs and units. NULL for an op that has none, takes no
     * size, and keeps its input's width. */
    int (*parameters)(int inputs, int units, pla_parameter_shape shapes[PLA_MOST_PARAMETERS]);
    pla_tensor (*predict)(const pla_use *use);
    /* How the output moves when the input moves by `move`. */
    pla_tensor (*predict_change)(const pla_use *use, pla_tensor move);
    /* The input's error; `feedback` stands in for the weight's transpose, unless it is PLA_NONE. */
    pla_tensor (*send_back)(const pla_use *use, pla_tensor error, pla_tensor feedback);
    /* Sets each weight's change, summed over the batch. */
    void (*accumulate)(const pla_use *use, pla_tensor error, pla_tensor *changes);
    const void *details; /* for a family of ops that share their functions */
} pla_op;

pla_status pla_find_op(const char *name, const pla_op **op, pla_error *error);

/* Makes the activation that `text` defines: custom(VALUE; SLOPE). */
pla_status pla_custom_op(const char *text, pla_arena *memory, const pla_op **made,
                         pla_error *error);

#endif
