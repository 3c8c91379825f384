/* A net's energy, as `pc` has it, and the program that settles in it. */
#ifndef PLA_GENERATIVE_ENERGY_H
#define PLA_GENERATIVE_ENERGY_H

#include "generative/descent.h"
#include "graph/loss.h"
#include "graph/pass.h"

typedef enum { PLA_FREE, PLA_PARTLY_CLAMPED, PLA_CLAMPED } pla_clamping;

/* A layer lies flat in one row for each sample. */
typedef struct {
    pla_clamping clamping;
    double variance;
    pla_tensor given;   /* unless it is free; 0 at a free unit */
    pla_tensor clamped; /* if it is partly so: 1 or 0 */
    pla_tensor settled;
} pla_layer_state;

/* Sets each layer's `settled`. `layers` has one for each site; every op must have a slope. The
 * descent's `look` is not read. */
pla_rest pla_write_settling(pla_net *net, const pla_loss *loss, pla_layer_state *layers,
                            pla_descent descent);

/* From a flat row for each sample. */
pla_tensor pla_shaped_like_site(const pla_net *net, int site, pla_tensor x);

static inline int pla_site_units(const pla_net *net, int site) {
    pla_shape shape = net->graph->nodes[net->sites[site]].shape;
    return pla_positions(shape) * shape.channels;
}

#endif
