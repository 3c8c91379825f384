/* The shape of one sample at a node. Its tensor has a row for each position, and a column for each
 * channel. */
#ifndef PLA_GRAPH_SHAPE_H
#define PLA_GRAPH_SHAPE_H

#include <stdbool.h>

typedef enum { PLA_FLAT, PLA_IMAGE, PLA_SEQUENCE } pla_shape_kind;

typedef struct {
    pla_shape_kind kind;
    int height, width, channels; /* a sequence has a height of 1, and its width is its steps */
    bool symbols;                /* each step is one of `channels` symbols */
    bool ragged; /* sequences may end early, and those of other data may have another length */
} pla_shape;

static inline pla_shape pla_flat_shape(int channels) {
    return (pla_shape){PLA_FLAT, 1, 1, .channels = channels};
}

static inline int pla_positions(pla_shape shape) {
    return shape.height * shape.width;
}

typedef struct {
    char text[48];
} pla_shape_words;

/* For messages: "[10]", "[28, 28, 1]", "[steps, 65]". */
pla_shape_words pla_describe(pla_shape shape);

#endif
