/* ISTA and FISTA (Beck and Teboulle 2009), on a block of signals at once:
 *
 *     y = z + beta (z − z_before),   z' = shrink(y + c(y) / L, alpha / L),   c(y) = b − yG.
 *
 * ISTA has beta = 0. FISTA has beta = (t − 1) / t' with t' = (1 + √(1 + 4t²)) / 2, and restarts
 * from t = 1 when (y − z')·(z' − z) > 0 (O'Donoghue and Candès 2015). As c is linear, c(y) follows
 * from c(z) and c(z_before), so the one product of a step also gives the gap. */
#include "sparse/vector/iterates.h"

/* The signals that go on are the first rows of each matrix. */
typedef struct {
    float *b, *z, *c, *z_before, *c_before; /* [PLA_BLOCK, code_stride] */
    float *decoded;                         /* [PLA_BLOCK, signal_stride] */
    progress owners[PLA_BLOCK];
    float t[PLA_BLOCK], beta[PLA_BLOCK];
} workspace;

static void *create(const pla_problem *problem, pla_arena *memory) {
    size_t codes = PLA_BLOCK * (size_t)problem->basis.code_stride;
    size_t signals = PLA_BLOCK * (size_t)problem->basis.signal_stride;
    workspace *w = pla_arena_array(memory, 1, sizeof *w);
    if (!w || !(w->b = pla_arena_array(memory, 5 * codes + signals, sizeof(float))))
        return NULL;
    w->z = w->b + codes;
    w->c = w->z + codes;
    w->z_before = w->c + codes;
    w->c_before = w->z_before + codes;
    w->decoded = w->c_before + codes;
    return w;
}

/* Returns the number of non-zeros of z'. */
PLA_INLINE int step(const pla_problem *problem, workspace *w, int row, const bool momentum) {
    const ptrdiff_t start = row * problem->basis.code_stride;
    const float rate = (float)(1 / problem->basis.lipschitz), beta = w->beta[row];
    const vec threshold = splat(alpha_of(w->owners[row].signal) * rate);
    vec uphill = splat(0);
    int nonzeros = 0;
    for (ptrdiff_t j = start; j < start + problem->basis.atoms; j += LANES) {
        vec z = load(w->z + j), c = load(w->c + j), y = z, slope = c;
        if (momentum) {
            y += beta * (z - load(w->z_before + j));
            slope += beta * (c - load(w->c_before + j));
            store(w->z_before + j, z);
            store(w->c_before + j, c);
        }
        vec next = shrunk(y + rate * slope, threshold, pull_bits(problem->positive));
        store(w->z + j, next);
        uphill += (y - next) * (next - z);
        nonzeros += __builtin_popcount(nonzero_lanes(next));
    }
    if (momentum) {
        float t = lane_sum(uphill)[0] > 0 ? 1 : w->t[row];
        w->t[row] = (1 + sqrtf(1 + 4 * t * t)) / 2;
        w->beta[row] = (t - 1) / w->t[row];
    }
    return nonzeros;
}

static void move_row(const pla_basis *basis, workspace *w, int to, int from) {
    float *matrices[] = {w->b, w->z, w->c, w->z_before, w->c_before};
    for (size_t i = 0; i < sizeof matrices / sizeof *matrices; i++)
        memmove(matrices[i] + to * basis->code_stride, matrices[i] + from * basis->code_stride,
                (size_t)basis->code_stride * sizeof(float));
    w->owners[to] = w->owners[from];
    w->t[to] = w->t[from];
    w->beta[to] = w->beta[from];
}

static void start(const pla_problem *problem, pla_block *block, workspace *w) {
    size_t bytes = (size_t)(block->count * problem->basis.code_stride) * sizeof(float);
    analyse(problem, w->b, 1, block->signals->x, NULL, block->count);
    memcpy(w->c, w->b, bytes);
    memcpy(w->c_before, w->b, bytes);
    memset(w->z, 0, bytes);
    memset(w->z_before, 0, bytes);
    for (int row = 0; row < block->count; row++) {
        w->owners[row] = start_progress(&block->signals[row]);
        w->t[row] = 1;
        w->beta[row] = 0;
    }
}

static void solve(const pla_problem *problem, pla_block *block) {
    const pla_basis *basis = &problem->basis;
    const bool through_gram = basis->gram != NULL;
    workspace *w = block->scratch;
    start(problem, block, w);
    int live = block->count;
    for (uint32_t steps = 0; live;) {
        for (int row = live - 1; row >= 0; row--) {
            ptrdiff_t at = row * basis->code_stride;
            if (ends_here(problem, block, &w->owners[row], steps, w->z + at, w->b + at, w->c + at))
                move_row(basis, w, row, --live);
        }
        ptrdiff_t nonzeros = 0;
        for (int row = 0; row < live; row++)
            nonzeros += problem->method == PLA_FISTA ? step(problem, w, row, true)
                                                     : step(problem, w, row, false);
        /* The last product would serve only the report. */
        if (++steps == problem->steps && problem->tolerance < 0 && !block->reports_wanted)
            continue;
        bool sparse = 4 * nonzeros < (ptrdiff_t)live * basis->atoms;
        if (live)
            correlate(problem,
                      sparse ? problem->kernels->sparse_product : problem->kernels->product,
                      through_gram, w->owners, w->c, w->b, w->z, w->decoded, live);
    }
    for (pla_signal *signal = block->signals; signal < block->signals + block->count; signal++)
        signal->report.multiplications = pla_proximal_multiplications(basis, signal->report.steps);
}

const pla_solver OWN(proximal) = {create, solve};
