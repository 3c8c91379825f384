/* Sequences of very different lengths go in bands, and each is padded to its own longest. Band b
 * has those of up to PLA_FIRST_BAND × 2^b steps that are in no band before it. */
#ifndef PLA_DATA_BANDS_H
#define PLA_DATA_BANDS_H

#include "data/data.h"

enum { PLA_MOST_BANDS = 32, PLA_FIRST_BAND = 16, PLA_BAND_GRAIN = 4, PLA_MOST_PADDING = 4 };

/* Whether `rows` sequences with `steps` in all are too short to be padded to `width` each. */
static inline bool pla_padding_wastes(size_t rows, size_t width, size_t steps) {
    return width > 2 * (size_t)PLA_FIRST_BAND &&
           (double)rows * (double)width > PLA_MOST_PADDING * (double)steps;
}

/* No sequence is padded to less than the grain. */
static inline size_t pla_band_of(size_t length, size_t grain) {
    size_t band = 0;
    while ((length > grain ? length : grain) > (size_t)PLA_FIRST_BAND << band)
        band++;
    return band;
}

/* Counts those `rows` of the data set in each band. False if they do best without bands. */
bool pla_count_bands(const pla_data *data, const uint32_t *rows, size_t count, size_t grain,
                     size_t sizes[PLA_MOST_BANDS]);

#endif
