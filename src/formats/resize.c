/* Each axis goes through a triangular filter: linear interpolation, widened when the picture
 * shrinks so that every pixel counts. */
#include "formats/resize.h"

#include <math.h>
#include <stdlib.h>

/* [outer, from, inner] becomes [outer, to, inner]; a new pixel spans `span` old ones. */
typedef struct {
    size_t outer, from, to, inner;
    double span;
} pass;

static void filter(const float *line, pass axis, size_t index, float *out) {
    double centre = (double)axis.from / 2 + ((double)index + 0.5 - (double)axis.to / 2) * axis.span;
    double radius = fmax(axis.span, 1);
    size_t end = (size_t)fmin(centre + radius + 0.5, (double)axis.from);
    float total = 0;
    for (size_t at = (size_t)fmax(centre - radius + 0.5, 0); at < end; at++) {
        float weight = (float)(radius - fabs((double)at + 0.5 - centre));
        for (size_t i = 0; i < axis.inner; i++)
            out[i] += weight * line[at * axis.inner + i];
        total += weight;
    }
    for (size_t i = 0; i < axis.inner; i++)
        out[i] /= total;
}

static bool resample(float **values, pass axis) {
    float *out = calloc(axis.outer * axis.to, axis.inner * sizeof *out);
    if (!out)
        return false;
    for (size_t line = 0; line < axis.outer; line++)
        for (size_t index = 0; index < axis.to; index++)
            filter(*values + line * axis.from * axis.inner, axis, index,
                   out + (line * axis.to + index) * axis.inner);
    free(*values);
    *values = out;
    return true;
}

static bool set_height(pla_image *image, size_t height, double span) {
    pass down = {1, image->height, height, image->width * image->channels, span};
    image->height = height;
    return resample(&image->values, down);
}

static bool set_width(pla_image *image, size_t width, double span) {
    pass across = {image->height, image->width, width, image->channels, span};
    image->width = width;
    return resample(&image->values, across);
}

/* The picture between the two passes is never larger than both the old and the new. */
bool pla_resize(pla_image *image, size_t height, size_t width) {
    double span =
        fmin((double)image->height / (double)height, (double)image->width / (double)width);
    if (height <= image->height)
        return set_height(image, height, span) && set_width(image, width, span);
    return set_width(image, width, span) && set_height(image, height, span);
}
