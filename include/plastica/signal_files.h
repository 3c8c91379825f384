/* Files of pictures, sounds and signals: link with libplastica-formats. */
#ifndef PLASTICA_SIGNAL_FILES_H
#define PLASTICA_SIGNAL_FILES_H

#include "base.h"

/* ---- Pictures ---- */

#define PLA_MOST_PIXELS ((size_t)1 << 28)

typedef struct {
    float *values; /* [height, width, channels], from 0 (black) to 1 */
    size_t height, width;
    size_t channels; /* 1 for grey, or 3 for red, green and blue */
    int bits;        /* of a value in the file: 8 or 16 */
    float *opacity;  /* [height, width], or NULL */
    void *profile;   /* the ICC colour profile, or NULL. It is carried along, and never applied. */
    size_t profile_size;
} pla_image;

typedef struct {
    size_t channels;   /* 1 or 3 converts, by ITU-R BT.601's weights (default: as stored) */
    bool keep_opacity; /* by default a transparent picture is laid on white */
} pla_image_options;

/* Reads a PNG or JPEG file, whatever its name, and turns it upright as its EXIF tag says. */
PLA_API pla_status pla_image_read(const char *path, const pla_image_options *options,
                                  pla_image *image, pla_error *error);

/* Writes JPEG if the name ends in .jpg or .jpeg, and otherwise PNG. Values are clipped. */
PLA_API pla_status pla_image_write(const char *path, const pla_image *image, pla_error *error);

/* Frees the arrays of a picture that was read, and zeroes it. */
PLA_API void pla_image_free(pla_image *image);

#endif
