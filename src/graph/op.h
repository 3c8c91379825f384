/* An op: one kind of node. It writes its own part of a step, and knows nothing of rules. */
#ifndef PLA_GRAPH_OP_H
#define PLA_GRAPH_OP_H

#include "program/program.h"

/* What a rule may need of every op in a graph. */
enum { PLA_HAS_SLOPE = 1 };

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

/* The matrix that an error goes back through, in place of a weight's transpose; or PLA_NONE. */
typedef pla_tensor pla_feedback;

typedef struct pla_op {
    const char *name;
    unsigned has;
    /* Lists its weights, for that many inputs and units. NULL for an op that has none, takes no
     * size, and keeps its input's width. */
    int (*parameters)(int inputs, int units, pla_parameter_shape shapes[PLA_MOST_PARAMETERS]);
    pla_tensor (*predict)(const pla_use *use);
    /* How the output moves when the input moves by `move`. */
    pla_tensor (*predict_change)(const pla_use *use, pla_tensor move);
    /* The input's error; `feedback` has an entry for each weight. */
    pla_tensor (*send_back)(const pla_use *use, pla_tensor error, const pla_feedback *feedback);
    /* Sets each weight's change, summed over the batch. */
    void (*accumulate)(const pla_use *use, pla_tensor error, pla_tensor *changes);
    const void *details; /* for a family of ops that share their functions */
} pla_op;

pla_status pla_find_op(const char *name, const pla_op **op, pla_error *error);

#endif
