/* An even sample of rows, without random numbers. */
#ifndef PLA_BASE_STRETCH_H
#define PLA_BASE_STRETCH_H

#include <math.h>
#include <stddef.h>

/* One row from each of `count` equal stretches. Its place there follows the golden ratio, as a
 * fixed stride would see one sort of row alone where the sorts take turns. */
static inline size_t pla_row_of_stretch(size_t stretch, size_t count, size_t rows) {
    size_t first = stretch * rows / count, length = (stretch + 1) * rows / count - first;
    return first + (size_t)(fmod((double)stretch * 0.6180339887498949, 1) * (double)length);
}

#endif
