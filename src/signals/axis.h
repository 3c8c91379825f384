/* Where windows lie along one axis: every `hop`, and a last one flush with the end. */
#ifndef PLA_SIGNALS_AXIS_H
#define PLA_SIGNALS_AXIS_H

#include <math.h>
#include <stddef.h>

typedef struct {
    size_t length, size, hop; /* 1 ≤ hop ≤ size ≤ length */
} pla_axis;

static inline size_t pla_axis_windows(pla_axis axis) {
    return (axis.length - axis.size + axis.hop - 1) / axis.hop + 1;
}

static inline size_t pla_axis_start(pla_axis axis, size_t window) {
    size_t last = axis.length - axis.size;
    return window * axis.hop < last ? window * axis.hop : last;
}

/* The places before this one lie in no window after `window`. */
static inline size_t pla_axis_done(pla_axis axis, size_t window) {
    return window + 1 < pla_axis_windows(axis) ? pla_axis_start(axis, window + 1) : axis.length;
}

/* An entry of the orthonormal cosine transform (DCT-II). */
static inline double pla_cosine(size_t frequency, size_t index, size_t size) {
    return sqrt((frequency ? 2.0 : 1.0) / (double)size) *
           cos(M_PI * ((double)index + 0.5) * (double)frequency / (double)size);
}

/* Hann's window, taken between its zeros, so that the ends of an axis have weight too. */
static inline double pla_hann(size_t index, size_t size) {
    double sine = sin(M_PI * ((double)index + 0.5) / (double)size);
    return sine * sine;
}

#endif
