/* The random numbers of a step, for dropout and for jitter. Each is a hash of where it is used, so
 * threads and devices draw the same.
 *
 * The includer defines PLA_INLINE, and `words`: one unsigned number of 32 bits, or a vector. */
#ifndef PLA_KERNELS_CHANCE_H
#define PLA_KERNELS_CHANCE_H

#include "kernels/source.h"

/* MurmurHash3's finaliser. */
#define SCRAMBLE(x)                                                                                \
    ((x) ^= (x) >> 16, (x) *= 0x85EBCA6Bu, (x) ^= (x) >> 13, (x) *= 0xC2B2AE35u, (x) ^ (x) >> 16)

/* `chance` is the step's fed number, `purpose` tells its uses apart, and `row` is the data's. */
PLA_INLINE unsigned sample_key(float chance, unsigned purpose, unsigned row) {
    unsigned key = (unsigned)chance + purpose * 0x9E3779B9u;
    key = SCRAMBLE(key);
    key ^= row;
    return SCRAMBLE(key);
}

/* 24 random bits for each of a sample's elements. */
PLA_INLINE words element_bits(unsigned key, words element) {
    words bits = key ^ element * 0x9E3779B9u;
    return SCRAMBLE(bits) >> 8;
}

/* Pixel (y, x) of the batch is pixel (y + down, start + x × direction) of the source. */
typedef struct {
    int down, start, direction;
} jitter_draw;

PLA_INLINE jitter_draw draw_jitter(const pla_jitter *jitter, unsigned key) {
    const unsigned choices = 2 * (unsigned)jitter->shift + 1;
    const int across = (int)(key / 2 % choices) - jitter->shift;
    jitter_draw draw = {(int)(key / 2 / choices % choices) - jitter->shift, across, 1};
    if (jitter->flip && key % 2) {
        draw.start += jitter->width - 1;
        draw.direction = -1;
    }
    return draw;
}

#endif
