/* The dictionary's half of online learning (Mairal, Bach, Ponce and Sapiro 2010). With A = Σ zᵀz
 * and B = Σ zᵀx, the atom of norm 1 that best fits the past codes, while the others stay, is along
 *
 *     d_j + (B_j − A_j D) / A_jj. */
#include "sparse/vector/lanes.h"

enum { ATOMS_AT_ONCE = 12 };
#define LEAST_USE 1e-25f /* of A_jj: below it, the sums say nothing of the atom */

void OWN(accumulate)(const pla_statistics *sums, const pla_sparse_codes *codes,
                     const float *signals, float weight) {
    const int length = sums->length, last = (length - 1) / LANES * LANES;
    for (size_t r = 0; r < codes->rows; r++, signals += length) {
        const int32_t *atoms = codes->atoms + codes->starts[r];
        const float *values = codes->values + codes->starts[r];
        const int count = (int)(codes->starts[r + 1] - codes->starts[r]);
        const vec end = load_some(signals + last, length - last);
        for (int i = 0; i < count; i++) {
            const float z = weight * values[i] * weight;
            float *products = sums->code_products + atoms[i] * sums->code_stride;
            for (int k = 0; k < count; k++)
                products[atoms[k]] += z * values[k];
            float *cross = sums->cross_products + atoms[i] * sums->signal_stride;
            for (int t = 0; t < last; t += LANES)
                store(cross + t, load(cross + t) + z * load(signals + t));
            store(cross + last, load(cross + last) + z * end);
        }
    }
}

/* Moves atom j, given B_j − A_j D in `change`, and leaves there how far it moved. */
static bool move_atom(const pla_statistics *sums, int j, float *change) {
    float *atom = sums->rows + j * sums->signal_stride;
    float use = sums->code_products[j * sums->code_stride + j];
    float rate = use > LEAST_USE ? 1 / use : 0;
    vec squares = splat(0), floor = splat(sums->positive ? 0 : -INFINITY), all = splat(0);
    for (int t = 0; t < sums->length; t += LANES) {
        vec moved = load(atom + t) + rate * load(change + t);
        all += moved;
        moved = maximum(moved, floor);
        store(change + t, moved);
        squares += moved * moved;
    }
    float norm = sqrtf(lane_sum(squares)[0]);
    bool moves = norm > 0 && isfinite(norm);
    for (int t = 0; t < sums->length; t += LANES) {
        vec before = load(atom + t), after = moves ? load(change + t) * (1 / norm) : before;
        store(atom + t, after);
        store(change + t, after - before);
    }
    return isfinite(lane_sum(all)[0]);
}

/* One product serves several atoms, and each then allows for the moves of those before it. */
bool OWN(update_atoms)(const pla_statistics *sums, const pla_kernels *kernels) {
    const ptrdiff_t stride = sums->signal_stride, code_stride = sums->code_stride;
    bool finite = true;
    for (int first = 0; first < sums->atoms; first += ATOMS_AT_ONCE) {
        int count = pla_least(ATOMS_AT_ONCE, sums->atoms - first);
        float *products = sums->code_products + first * code_stride;
        pla_multiply(kernels->product, (pla_matrix){sums->changes, stride}, -1,
                     (pla_matrix){products, code_stride}, (pla_matrix){sums->rows, stride},
                     (pla_matrix){sums->cross_products + first * stride, stride}, count,
                     sums->atoms, sums->length);
        for (int i = 0; i < count; i++) {
            float *change = sums->changes + i * stride;
            for (int t = 0; t < sums->length; t += LANES) {
                vec sum = load(change + t);
                for (int k = 0; k < i; k++)
                    sum -= products[i * code_stride + first + k] *
                           load(sums->changes + k * stride + t);
                store(change + t, sum);
            }
            finite &= move_atom(sums, first + i, change);
        }
    }
    return finite;
}
