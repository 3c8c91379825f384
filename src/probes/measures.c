#include "probes/measures.h"

#include <math.h>

#include "probes/rehearsal.h"

#define FLAT 0.0101 /* the most that such a slope is: it takes in the leak of a leaky ReLU */
#define HIGH 0.5    /* the least that such an activity is, of either sign */
#define MOSTLY 0.9

static void add_pair(pla_overlap *sums, double a, double b) {
    sums->product += a * b;
    sums->own += a * a;
    sums->other += b * b;
}

void pla_overlap_add(pla_overlap *sums, const pla_view *a, const pla_view *b) {
    if (!a->values || !b->values || a->rows != b->rows || a->columns != b->columns)
        return;
    for (size_t r = 0; r < a->rows; r++)
        for (size_t c = 0; c < a->columns; c++)
            add_pair(sums, pla_element(a, r, c), pla_element(b, r, c));
}

static bool stands_in_for(const pla_view *feedback, const pla_view *weight) {
    return feedback->values && feedback->rows == weight->columns &&
           feedback->columns == weight->rows;
}

void pla_overlap_add_transposed(pla_overlap *sums, const pla_view *feedback,
                                const pla_view *weight) {
    for (size_t r = 0; stands_in_for(feedback, weight) && r < weight->rows; r++)
        for (size_t c = 0; c < weight->columns; c++)
            add_pair(sums, pla_element(feedback, c, r), pla_element(weight, r, c));
}

static double row_product(const pla_view *a, size_t row_of_a, const pla_view *b, size_t row_of_b) {
    enum { LANES = 8 }; /* sums that do not wait for each other */
    const float *x = a->values + row_of_a * a->stride, *y = b->values + row_of_b * b->stride;
    double lanes[LANES] = {0}, sum = 0;
    size_t c = 0;
    for (; c + LANES <= a->columns; c += LANES)
        for (size_t i = 0; i < LANES; i++)
            lanes[i] += (double)x[c + i] * y[c + i];
    for (; c < a->columns; c++)
        sum += (double)x[c] * y[c];
    for (size_t i = 0; i < LANES; i++)
        sum += lanes[i];
    return sum;
}

void pla_overlap_add_sent_back(pla_overlap *sums, const pla_view *error, const pla_view *feedback,
                               const pla_view *weight, double *room) {
    if (!stands_in_for(feedback, weight) || !error->values || error->columns != weight->columns)
        return;
    for (size_t row = 0; row < error->rows; row++) {
        for (size_t input = 0; input < weight->rows; input++)
            room[input] = 0;
        for (size_t unit = 0; unit < error->columns; unit++) {
            double e = pla_element(error, row, unit);
            for (size_t input = 0; e != 0 && input < weight->rows; input++)
                room[input] += e * pla_element(feedback, unit, input);
        }
        for (size_t input = 0; input < weight->rows; input++)
            add_pair(sums, room[input], row_product(error, row, weight, input));
    }
}

double pla_overlap_angle(pla_overlap sums) {
    double cosine = sums.product / (sqrt(sums.own) * sqrt(sums.other));
    return isnan(cosine) ? NAN : acos(fmax(-1, fmin(1, cosine))) * 180 / M_PI;
}

double pla_overlap_ratio(pla_overlap sums) {
    return sqrt(sums.own / sums.other);
}

pla_idle_shares pla_idle_units(const pla_view *real, const pla_view *activity,
                               const pla_view *slope) {
    size_t dead = 0, saturated = 0;
    for (size_t unit = 0; unit < slope->columns; unit++) {
        size_t rows = 0, flat = 0, high = 0;
        for (size_t r = 0; r < slope->rows; r++) {
            if (pla_element(real, r, unit) == 0)
                continue;
            bool is_flat = fabs(pla_element(slope, r, unit)) <= FLAT;
            rows++;
            flat += is_flat;
            high += is_flat && fabs(pla_element(activity, r, unit)) >= HIGH;
        }
        dead += flat == rows && !high;
        saturated += high && (double)flat >= MOSTLY * (double)rows;
    }
    double units = (double)slope->columns;
    return (pla_idle_shares){(double)dead / units, (double)saturated / units};
}
