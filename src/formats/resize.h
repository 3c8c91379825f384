/* Bringing a picture to another size. */
#ifndef PLA_FORMATS_RESIZE_H
#define PLA_FORMATS_RESIZE_H

#include "plastica.h"

/* Scales the picture until it just covers the size, and keeps its middle, so nothing is stretched.
 * False if memory ran out. */
bool pla_resize(pla_image *image, size_t height, size_t width);

#endif
