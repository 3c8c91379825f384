/* The table of ops. */
#include "graph/op.h"

#include "base/names.h"

#define OPS(X) X(dense) X(step) X(sigmoid) X(tanh) X(relu) X(leaky_relu) X(gelu)

#define DECLARE(name) extern const pla_op pla_op_##name;
OPS(DECLARE)

pla_status pla_find_op(const char *name, const pla_op **op, pla_error *error) {
#define COPY(name) pla_op_##name,
#define POINT(name) &pla_op_##name,
    const pla_op named[] = {OPS(COPY)}, *ops[] = {OPS(POINT)};
    size_t index;
    PLA_TRY(PLA_FIND_NAME("layer", name, named, &index, error));
    *op = ops[index];
    return PLA_OK;
}
