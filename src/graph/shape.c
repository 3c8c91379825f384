#include "graph/shape.h"

#include <stdio.h>

pla_shape_words pla_describe(pla_shape shape) {
    pla_shape_words words;
    if (shape.kind == PLA_FLAT)
        (void)snprintf(words.text, sizeof words.text, "[%d]", shape.channels);
    else if (shape.kind == PLA_IMAGE)
        (void)snprintf(words.text, sizeof words.text, "[%d, %d, %d]", shape.height, shape.width,
                       shape.channels);
    else if (shape.ragged)
        (void)snprintf(words.text, sizeof words.text, "[steps, %d]", shape.channels);
    else
        (void)snprintf(words.text, sizeof words.text, "[%d, %d]", shape.width, shape.channels);
    return words;
}
