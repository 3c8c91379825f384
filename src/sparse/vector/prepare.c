/* Rows of a user's array as the solvers take them: float32, centred, normalised and near 1. */
#include "sparse/arrays.h"
#include "sparse/vector/lanes.h"

/* Within these, no product of a solver leaves float32's range. */
#define LEAST_ENERGY 0x1p-40f
#define MOST_ENERGY 0x1p40f

PLA_INLINE vec load_converted(const pla_array *array, size_t at, int count, const pla_type type) {
    if (type == PLA_FLOAT32)
        return load_some((const float *)array->values + at, count);
    if (type == PLA_UINT8)
        return load_some_bytes((const uint8_t *)array->values + at, count);
#if defined(PLA_ISA_AVX512)
    if (type == PLA_FLOAT64) {
        const double *from = (const double *)array->values + at;
        unsigned lanes = (1u << count) - 1;
        __m256 low = _mm512_cvtpd_ps(_mm512_maskz_loadu_pd((__mmask8)lanes, from));
        __m256 high = _mm512_cvtpd_ps(_mm512_maskz_loadu_pd((__mmask8)(lanes >> 8), from + 8));
        return _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
    }
#endif
    vec converted = {0};
    for (int i = 0; i < count; i++)
        converted[i] = (float)pla_array_value(array, at + (size_t)i);
    return converted;
}

/* The way of nearly all signals. False if this one is not of ordinary size, or not finite. */
PLA_INLINE bool prepare_quickly(const pla_preparation *how, const pla_array *array, size_t at,
                                pla_signal *signal, const pla_type type) {
    const int length = how->length, last = (length - 1) / LANES * LANES, tail = length - last;
    float *x = signal->x;
    /* Measuring from the first value leaves a constant signal exactly zero. */
    float origin = how->centred ? (float)pla_array_value(array, at) : 0, offset = 0;
    vec end = first_lanes(load_converted(array, at + (size_t)last, tail, type) - origin, tail, 0);
    vec sum = end, squares = end * end;
    store(x + last, end);
    for (int i = 0; i < last; i += LANES) {
        vec part = load_converted(array, at + (size_t)i, LANES, type) - origin;
        store(x + i, part);
        sum += part;
        squares += part * part;
    }
    if (how->centred) {
        offset = lane_sum(sum)[0] / (float)length;
        squares = splat(0);
        for (int i = 0; i < length; i += LANES) {
            vec part = first_lanes(load(x + i) - offset, length - i, 0);
            store(x + i, part);
            squares += part * part;
        }
    }
    float energy = lane_sum(squares)[0];
    if (!(energy > LEAST_ENERGY && energy < MOST_ENERGY))
        return false;
    signal->mean = origin + offset;
    signal->scale = signal->unit = 1;
    signal->energy = energy;
    signal->incomplete = false;
    if (how->normalised) {
        signal->scale = sqrtf(energy);
        signal->energy = 1;
        for (int i = 0; i < length; i += LANES)
            store(x + i, load(x + i) * (1 / signal->scale));
    }
    return true;
}

/* In float64, for a signal that is zero, tiny, huge or incomplete. */
static bool prepare_carefully(const pla_preparation *how, const pla_array *array, size_t at,
                              pla_signal *signal) {
    float *x = signal->x;
    double sum = 0, energy = 0;
    int seen = 0;
    for (int i = 0; i < how->length; i++) {
        float value = (float)pla_array_value(array, at + (size_t)i);
        bool observed = !isnan(value);
        if (isinf(value) || (!observed && !how->missing))
            return false;
        signal->observed[i] = observed;
        sum += x[i] = observed ? value : 0;
        seen += observed;
    }
    double mean = how->centred && seen ? sum / seen : 0;
    for (int i = 0; i < how->length; i++)
        energy += signal->observed[i] * (x[i] - mean) * (x[i] - mean);
    /* The norm that the whole signal would have, if what is missing were like the rest. */
    double scale = how->normalised && energy > 0 ? sqrt(energy * how->length / seen) : 1;
    energy /= scale * scale;
    double unit = energy > 0 ? ldexp(1, ilogb(energy) / 2) : 1;
    for (int i = 0; i < how->length; i++)
        x[i] = signal->observed[i] ? (float)((x[i] - mean) / (scale * unit)) : 0;
    signal->mean = (float)mean;
    signal->scale = (float)scale;
    signal->unit = unit;
    signal->energy = (float)(energy / (unit * unit));
    signal->incomplete = seen < how->length;
    return isfinite(signal->scale);
}

PLA_INLINE int prepare_rows(const pla_preparation *how, const pla_array *array, size_t first,
                            int count, pla_signal *signals, const pla_type type) {
    for (int i = 0; i < count; i++) {
        size_t at = (first + (size_t)i) * array->columns;
        if (!prepare_quickly(how, array, at, &signals[i], type) &&
            !prepare_carefully(how, array, at, &signals[i]))
            return i;
    }
    return count;
}

int OWN(prepare)(const pla_preparation *how, const pla_array *array, size_t first, int count,
                 pla_signal *signals) {
    if (array->type == PLA_FLOAT32)
        return prepare_rows(how, array, first, count, signals, PLA_FLOAT32);
    return prepare_rows(how, array, first, count, signals, array->type);
}
