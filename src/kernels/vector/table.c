#include "kernels/vector/vec.h"

extern const pla_kernels OWN(kernels);
const pla_kernels OWN(kernels) = {
    .product = OWN(product),
    .sparse_product = OWN(sparse_product),
    .dot_product = OWN(dot_product),
    .combine = OWN(combine),
    .transpose = OWN(transpose),
    .log_softmax = OWN(log_softmax),
    .total = OWN(total),
    .tally = OWN(tally),
    .gather = OWN(gather),
    .scatter = OWN(scatter),
    .maps = OWN(maps),
    .adam = OWN(adam),
};
