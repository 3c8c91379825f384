#include "base/random.h"

#include <math.h>
#include <string.h>

#include <Random123/philox.h>

pla_random pla_random_stream(uint64_t seed, pla_random_purpose purpose, uint32_t index) {
    return (pla_random){.key = {(uint32_t)seed, (uint32_t)(seed >> 32)},
                        .counter = {0, 0, index, purpose}};
}

static inline uint32_t next_word(pla_random *stream) {
    if (stream->left == 0) {
        const uint32_t *c = stream->counter;
        philox4x32_ctr_t block = philox4x32(((philox4x32_ctr_t){{c[0], c[1], c[2], c[3]}}),
                                            ((philox4x32_key_t){{stream->key[0], stream->key[1]}}));
        memcpy(stream->block, block.v, sizeof stream->block);
        stream->left = 4;
        if (++stream->counter[0] == 0)
            stream->counter[1]++;
    }
    return stream->block[--stream->left];
}

/* Uniform in [0, bound), without bias (Lemire's multiply and reject). */
static inline uint32_t below(pla_random *stream, uint32_t bound) {
    uint64_t scaled = (uint64_t)next_word(stream) * bound;
    while ((uint32_t)scaled < bound && (uint32_t)scaled < (0 - bound) % bound)
        scaled = (uint64_t)next_word(stream) * bound;
    return (uint32_t)(scaled >> 32);
}

double pla_random_uniform(pla_random *stream) {
    return (next_word(stream) + 0.5) * 0x1p-32;
}

double pla_random_normal(pla_random *stream) {
    double radius = sqrt(-2 * log(pla_random_uniform(stream))); /* Box and Muller */
    return radius * cos(2 * M_PI * pla_random_uniform(stream));
}

void pla_random_shuffle(pla_random *stream, uint32_t *items, size_t count) {
    for (size_t left = count; left > 1; left--) {
        uint32_t other = below(stream, (uint32_t)left), last = items[left - 1];
        items[left - 1] = items[other];
        items[other] = last;
    }
}
