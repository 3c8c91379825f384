/* What the engine's tests share. */
#ifndef TESTS_CHECKS_H
#define TESTS_CHECKS_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/random.h"
#include "base/status.h"

/* For a call whose last argument is `&error`. */
#define MUST(call)                                                                                 \
    do {                                                                                           \
        pla_error error = {0};                                                                     \
        if ((call) != PLA_OK) {                                                                    \
            fail_msg("%s", error.message);                                                         \
            abort(); /* cmocka does not declare that failing never returns */                      \
        }                                                                                          \
    } while (0)

#define MUST_FAIL(call, wanted, words)                                                             \
    do {                                                                                           \
        pla_error error = {0};                                                                     \
        assert_int_equal(call, wanted);                                                            \
        if (!strstr(error.message, words))                                                         \
            fail_msg("'%s' is not in: %s", words, error.message);                                  \
    } while (0)

#define NEAR(value, wanted, tolerance)                                                             \
    do {                                                                                           \
        if (!(fabs((double)(value) - (wanted)) <= (tolerance)))                                    \
            fail_msg("%s is %.9g, not %.9g", #value, (double)(value), (double)(wanted));           \
    } while (0)

static inline pla_random seeded(uint32_t index) {
    return pla_random_stream(2027, PLA_RANDOM_TASK, index);
}

static inline int between(pla_random *stream, int least, int most) {
    return least + (int)(pla_random_uniform(stream) * (most - least + 1));
}

/* Gaussian, or zero with probability 1 − density. */
static inline float sample(pla_random *stream, double density) {
    return pla_random_uniform(stream) < density ? (float)pla_random_normal(stream) : 0;
}

#endif
