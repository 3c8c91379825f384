/* Counter-based random streams. Each purpose has its own, so one draw never shifts another: the
 * weights start the same under every rule. */
#ifndef PLA_BASE_RANDOM_H
#define PLA_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    PLA_RANDOM_WEIGHTS,
    PLA_RANDOM_RULE, /* such as feedback weights */
    PLA_RANDOM_ORDER,
    PLA_RANDOM_SPLIT,
    PLA_RANDOM_TASK,
    PLA_RANDOM_CHANCE, /* dropout, crops and flips, and generated text */
} pla_random_purpose;

typedef struct {
    uint32_t key[2], counter[4], block[4];
    int left; /* unused words in `block` */
} pla_random;

/* `index` tells the streams of one purpose apart: a layer, an epoch. */
pla_random pla_random_stream(uint64_t seed, pla_random_purpose purpose, uint32_t index);

double pla_random_uniform(pla_random *stream); /* in (0, 1) */
double pla_random_normal(pla_random *stream);
void pla_random_shuffle(pla_random *stream, uint32_t *items, size_t count);

#endif
