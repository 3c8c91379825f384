/* The active set, for "exact" and "omp".
 *
 * The code z is always the best one on its atoms A with their signs, so that the correlations
 * c = b − zG (b = D x, G = D Dᵀ + l2 I) are ±alpha there. A step takes the atom j whose |c_j|
 * exceeds alpha the most. With H the inverse of G on A, u = H G_Aj and the pivot s = G_jj − G_jA u,
 * it moves
 *
 *     z_j by t, and z_A by −t u, until t = (c_j ∓ alpha) / s.
 *
 * An atom that reaches zero on the way leaves A, and the move goes on without it, as in Goldfarb
 * and Idnani (1983). That also serves where j depends on A and s is 0. Entering and leaving change
 * H by rank one. OMP is the case of alpha = 0 in which atoms may pass through zero.
 *
 * A step is one long chain of dependent instructions, so a group of signals takes each part of it
 * in turn, and the processor overlaps them. All have the same number of slots for atoms, some of
 * them empty (z = 0, and zeros in H), so that every loop's length is predicted. */
#include "sparse/vector/certificate.h"

enum {
    MOST_SLOTS = 256, /* a larger code goes on in float64 */
    MOST_PANELS = MOST_SLOTS / LANES,
    /* A group's paths times the atoms: their rows of G should stay in the first-level cache. */
    GROUP_ATOMS = 768,
    MOST_GROUP = 16,
    MOST_TILE = 13, /* the vectors of correlations that are summed at once */
};
#define LEAST_PIVOT 2e-5f /* of G_jj: below it, s is mostly rounding */
#define NEAR_UNDERFLOW 1e-25f
#define MOST_GROWTH 2e3f /* of H in a step of OMP, which has no gap to tell of lost digits */

/* A signal's place on its path. */
typedef struct {
    vec best; /* the largest excess in each lane, with its atom in the lowest bits */
    pla_signal *signal;
    const float *b;
    float *c, *z;
    vec *inverse;   /* H, as panels of LANES columns: [panels][capacity] */
    int32_t *atoms; /* of each slot; 0 if it is empty */
    int32_t *holes; /* the empty slots below `used` */
    int used, hole_count, next;
    float alpha, limit; /* an excess up to `limit` ends the path */
    float left, enough; /* of OMP: ‖x − zD‖², and where it stops */
    float terms;        /* the sum of |A| over the steps */
    bool lost;          /* float32 can go no further */
} path;

typedef struct {
    int capacity, group;
    float *b; /* [PLA_BLOCK, code_stride] */
    path paths[];
} workspace;

/* What is the same for a group. */
typedef struct {
    const pla_problem *problem;
    const float *gram;
    ptrdiff_t stride;
    int capacity;
    int slots;         /* in use by any path that goes on */
    uint32_t steps;    /* taken so far */
    int32_t pull_bits; /* see `pull` */
    int32_t atom_bits;
    float rounding;
} sweep;

static void *create(const pla_problem *problem, pla_arena *memory) {
    const pla_basis *basis = &problem->basis;
    int most = basis->l2 > 0 ? basis->atoms : pla_least(basis->atoms, basis->length);
    if (problem->nonzeros)
        most = pla_least(most, problem->nonzeros);
    size_t capacity = (size_t)pla_least(PLA_UNIT * pla_units(most + 2, PLA_UNIT), MOST_SLOTS);
    size_t stride = (size_t)basis->code_stride;
    int group = pla_least(GROUP_ATOMS / (int)stride + 1, MOST_GROUP);
    workspace *w = pla_arena_array(memory, 1, sizeof *w + (size_t)group * sizeof(path));
    if (!w || !(w->b = pla_arena_array(memory, PLA_BLOCK * stride, sizeof(float))))
        return NULL;
    w->capacity = (int)capacity;
    w->group = group;
    for (path *p = w->paths; p < w->paths + group; p++) {
        /* An odd number of cache lines keeps the paths in different cache sets. */
        size_t floats = (size_t)pla_stride((int)(stride + capacity * (3 + capacity)));
        if (!(p->c = pla_arena_array(memory, floats, sizeof(float))))
            return NULL;
        p->z = p->c + stride;
        p->atoms = (int32_t *)(p->z + capacity);
        p->holes = p->atoms + capacity;
        p->inverse = (vec *)(p->holes + capacity);
    }
    return w;
}

/* ---- Correlations ---- */

/* c = b − zG for `vectors` vectors from atom `first` on, and their part of `best`. */
PLA_INLINE void scan_tile(const sweep *s, path *const *paths, int count, int first,
                          const int vectors, const bool omp) {
    const float *gram = s->gram + first, *weights = s->problem->basis.inverse_norms + first;
    const ptrdiff_t stride = s->stride;
    const int32_t bits = s->pull_bits, excess_bits = ~s->atom_bits;
    const int slots = s->slots;
    const ints atoms = lane_indices() + first;
    for (int n = 0; n < count; n++) {
        path *p = paths[n];
        const float *b = p->b + first;
        vec c[MOST_TILE];
        UNROLL for (ptrdiff_t v = 0; v < vectors; v++) c[v] = load(b + v * LANES);
        for (int i = 0; i < slots; i++) {
            const float *row = gram + p->atoms[i] * stride;
            vec z = splat(p->z[i]);
            UNROLL for (ptrdiff_t v = 0; v < vectors; v++) c[v] -= z * load(row + v * LANES);
        }
        vec best = first ? p->best : splat(0), alpha = splat(p->alpha);
        float *to = p->c + first;
        UNROLL for (int v = 0; v < vectors; v++) {
            store(to + v * LANES, c[v]);
            vec size = pull(c[v], bits);
            vec excess = omp ? size * load(weights + v * LANES) : size - alpha;
            best = maximum((vec)(((ints)excess & excess_bits) | (atoms + v * LANES)), best);
        }
        p->best = best;
    }
}

#define EACH_TILE(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13)
#define DEFINE_SCAN(vectors)                                                                       \
    static void scan_##vectors(const sweep *s, path *const *paths, int count, int first) {         \
        if (s->problem->method == PLA_OMP)                                                         \
            scan_tile(s, paths, count, first, vectors, true);                                      \
        else                                                                                       \
            scan_tile(s, paths, count, first, vectors, false);                                     \
    }
EACH_TILE(DEFINE_SCAN)

static void scan(const sweep *s, path *const *paths, int count) {
#define LIST_SCAN(vectors) scan_##vectors,
    static void (*const tiles[])(const sweep *, path *const *, int, int) = {EACH_TILE(LIST_SCAN)};
    int all = pla_units(s->problem->basis.atoms, LANES);
    for (int done = 0, vectors; done < all; done += vectors) {
        int left = all - done;
        vectors = left <= MOST_TILE ? left : left < 2 * MOST_TILE ? left / 2 : MOST_TILE;
        tiles[vectors - 1](s, paths, count, done * LANES);
    }
}

/* ---- A step ---- */

/* The move of the entering atom, as far as it has come. */
typedef struct {
    float pull;   /* c_j ∓ alpha */
    float pivot;  /* s */
    float weight; /* z_j */
    union {
        vec panels[MOST_PANELS];
        float slots[MOST_SLOTS];
    } u;
} move;

/* Takes slot i out of H, u and s. */
PLA_INLINE void leave(const sweep *s, path *p, move *m, int i, const int panels) {
    const ptrdiff_t capacity = s->capacity;
    const float *column = (const float *)(p->inverse + i / LANES * capacity) + i % LANES;
    float diagonal = column[i * LANES], along = m->u.slots[i];
    vec ratios[MOST_PANELS];
    for (int v = 0; v < panels; v++) {
        ratios[v] = p->inverse[v * capacity + i] / diagonal;
        m->u.panels[v] -= along * ratios[v];
    }
    for (int r = 0; r < s->slots; r++) {
        float factor = column[r * LANES];
        for (int v = 0; v < panels; v++)
            p->inverse[v * capacity + r] -= factor * ratios[v];
    }
    for (int v = 0; v < panels; v++)
        p->inverse[v * capacity + i] = splat(0);
    m->pivot += along * along / diagonal;
    p->atoms[i] = 0;
    p->holes[p->hole_count++] = i;
}

/* Moves to the first atom that reaches zero, and drops it. False if there is none. */
PLA_INLINE bool drop_first(const sweep *s, path *p, move *m, const int panels) {
    float sign = copysignf(1, m->pull), fastest = 0;
    int slot = -1;
    for (int v = 0; v < panels; v++) {
        vec z = load(p->z + v * LANES);
        vec speeds = if_above(pull(z, INT32_MAX), splat(0), sign * m->u.panels[v] / z, splat(0));
        vec top = lane_maximum(speeds);
        if (top[0] > fastest) {
            fastest = top[0];
            slot = v * LANES + lane_of(speeds, top);
        }
    }
    if (slot < 0 || slot >= p->used)
        return false;
    float t = sign / fastest;
    for (int v = 0; v < panels; v++) {
        vec z = load(p->z + v * LANES), moved = z - t * m->u.panels[v];
        ints stays = (lane_indices() + v * LANES != slot);
        store(p->z + v * LANES, (vec)((ints)moved & stays));
    }
    p->left -= t * (2 * m->pull - t * m->pivot);
    m->weight += t;
    m->pull -= t * m->pivot;
    leave(s, p, m, slot, panels);
    return true;
}

/* Whether the whole move would take an atom to zero or past it. */
PLA_INLINE bool crosses_zero(const path *p, const move *m, const int panels) {
    unsigned crossing = 0;
    for (int v = 0; v < panels; v++) {
        vec z = load(p->z + v * LANES), moved = z * m->pivot - m->pull * m->u.panels[v];
        crossing |= nonzero_lanes(if_above(z * moved, splat(0), splat(0), z));
    }
    return crossing;
}

PLA_INLINE bool is_active(const path *p, int atom, const int panels) {
    unsigned found = 0;
    for (int v = 0; v < panels; v++) {
        ints same = *(const loose_ints *)(p->atoms + v * LANES) == atom;
        found |= nonzero_lanes((vec)(same & (ints)load(p->z + v * LANES)));
    }
    return found;
}

static void give_up(path *p) {
    p->lost = true;
    p->limit = INFINITY;
}

/* Brings in the atom `next`. There are panels for one slot more than the sweep's. */
PLA_INLINE void step(const sweep *s, path *p, const int panels, const bool omp) {
    const ptrdiff_t capacity = s->capacity;
    const int slots = s->slots, j = p->next;
    /* Column j of G, since the scan has just brought the active rows into the cache. */
    const float *column = s->gram + j, diagonal = column[j * s->stride];
    vec *inverse = p->inverse;
    if (is_active(p, j, panels) || p->used + 1 >= capacity) { /* rounding has won, or H is full */
        give_up(p);
        return;
    }
    move m;
    for (int v = 0; v < panels; v++) {
        vec u = splat(0);
        for (int i = 0; i < slots; i++)
            u += column[p->atoms[i] * s->stride] * inverse[v * capacity + i];
        m.u.panels[v] = u;
    }
    m.weight = 0;
    m.pull = p->c[j] - copysignf(p->alpha, p->c[j]);
    m.pivot = diagonal;
    for (int i = 0; i < slots; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.*): it does not see that the panels cover the slots
        m.pivot -= column[p->atoms[i] * s->stride] * m.u.slots[i];

    const float least_pivot = LEAST_PIVOT * diagonal + NEAR_UNDERFLOW;
    m.pivot = m.pivot > 0 ? m.pivot : 0;
    if (!omp || s->problem->positive)
        while (crosses_zero(p, &m, panels) && drop_first(s, p, &m, panels)) {
        }
    if (!(m.pivot > least_pivot)) {
        give_up(p);
        return;
    }

    int holes = p->hole_count, filled = holes > 0;
    int slot = filled ? p->holes[holes - 1] : p->used;
    p->hole_count = holes - filled;
    p->used += !filled;
    p->atoms[slots] = 0;
    p->atoms[slot] = j;
    p->terms += (float)(p->used - p->hole_count);

    /* With −1 in the new slot of u, z −= t u and H += u uᵀ / s. */
    float per_pivot = 1 / m.pivot, t = m.pull * per_pivot;
    vec growth = splat(0);
    for (int v = 0; v < panels; v++) {
        vec own = (vec)((lane_indices() + v * LANES == slot) & (ints)splat(1));
        vec u = m.u.panels[v] -= own;
        store(p->z + v * LANES, load(p->z + v * LANES) - t * u + m.weight * own);
        growth += u * u;
    }
    for (int v = 0; v < panels; v++) {
        vec scaled = m.u.panels[v] * per_pivot, *panel = inverse + v * capacity;
        for (int i = 0; i < slots; i++)
            panel[i] += m.u.slots[i] * scaled;
        panel[slots] = m.u.slots[slots] * scaled;
    }
    if (omp) {
        p->left -= t * m.pull;
        if (!(lane_sum(growth)[0] * diagonal * per_pivot <= MOST_GROWTH))
            give_up(p);
    }
}

/* Steps each path, and returns the slots that they then need. */
PLA_INLINE int step_each(const sweep *s, path *const *paths, int count, const int panels,
                         const bool omp) {
    int slots = s->slots;
    for (int n = 0; n < count; n++) {
        step(s, paths[n], panels, omp);
        slots = paths[n]->used > slots ? paths[n]->used : slots;
    }
    return slots;
}

PLA_INLINE int step_all(const sweep *s, path *const *paths, int count, const bool omp) {
    int panels = s->slots / LANES + 1;
    if (s->slots && s->slots % LANES == 0)
        for (int n = 0; n < count; n++) {
            path *p = paths[n];
            store(p->z + s->slots, splat(0));
            memset(p->inverse + (panels - 1) * s->capacity, 0, (size_t)s->slots * sizeof(vec));
        }
    return panels == 1   ? step_each(s, paths, count, 1, omp)
           : panels == 2 ? step_each(s, paths, count, 2, omp)
                         : step_each(s, paths, count, panels, omp);
}

/* ---- The end of a path ---- */

/* Writes the code with its atoms in order. An atom's place is the number of smaller ones. */
PLA_INLINE void write_code(const sweep *s, const path *p) {
    pla_signal *signal = p->signal;
    const int slots = s->slots, panels = pla_units(slots, LANES);
    union {
        ints panels[MOST_PANELS];
        int32_t slots[MOST_SLOTS];
    } keys, places;
    int count = 0;
    for (int v = 0; v < panels; v++) {
        vec z = load(p->z + v * LANES);
        keys.panels[v] = (*(const loose_ints *)(p->atoms + v * LANES) | (z == 0)) & INT32_MAX;
        count += __builtin_popcount(nonzero_lanes(z));
    }
    for (int v = 0; v < panels; v++) {
        ints place = {0};
        for (int i = 0; i < slots; i++)
            place -= keys.panels[v] > keys.slots[i];
        places.panels[v] = place;
    }
    for (int i = 0; i < slots; i++) { /* empty slots all fall just past the end */
        // NOLINTNEXTLINE(clang-analyzer-core.*): it does not see that the panels cover the slots
        signal->atoms[places.slots[i]] = p->atoms[i];
        signal->values[places.slots[i]] = p->z[i];
    }
    signal->count = count;
}

PLA_INLINE void settle_lasso(const sweep *s, const path *p) {
    const pla_problem *problem = s->problem;
    /* The excess is rounded up over the bits that held its atom. */
    code_sums sums = {.excess = ((vec)((ints)p->best | s->atom_bits))[0]};
    for (int i = 0; i < s->slots; i++) {
        int atom = p->atoms[i];
        float z = p->z[i], part = z * problem->basis.norms[atom];
        sums.with_signal += z * p->b[atom];
        sums.with_residual += z * p->c[atom];
        sums.size += fabsf(z);
        sums.power += part * part;
    }
    pla_signal *signal = p->signal;
    float doubt = certify(&sums, s->rounding, signal);
    bool solved = signal->report.gap + doubt <= problem->tolerance;
    bool capped = s->steps == problem->steps && signal->report.gap - doubt > problem->tolerance;
    signal->report.outcome = solved ? PLA_OUTCOME_SOLVED : PLA_OUTCOME_CAPPED;
    signal->settled = solved || capped;
}

/* `left` has lost about this share of the energy to rounding. */
#define UNSURE_ENERGY 1e-5f

PLA_INLINE void settle_omp(const sweep *s, const path *p) {
    pla_signal *signal = p->signal;
    bool within = p->left + UNSURE_ENERGY * signal->energy <= signal->residual;
    bool full = s->problem->nonzeros && signal->count == s->problem->nonzeros;
    signal->report.gap = 0;
    signal->report.objective = p->left > 0 ? p->left / 2 : 0;
    signal->report.outcome = PLA_OUTCOME_SOLVED;
    signal->settled = !p->lost && (within || full);
}

PLA_INLINE void settle(const sweep *s, path *const *paths, int count, const bool omp) {
    const pla_basis *basis = &s->problem->basis;
    for (int n = 0; n < count; n++) {
        const path *p = paths[n];
        write_code(s, p);
        p->signal->report.steps = s->steps;
        p->signal->report.multiplications = (double)basis->atoms * (basis->length + p->terms) +
                                            2 * (double)p->terms * p->terms / (s->steps + 1);
        if (omp)
            settle_omp(s, p);
        else
            settle_lasso(s, p);
    }
}

/* ---- A group ---- */

PLA_INLINE void start(const sweep *s, path *p, pla_signal *signal, const float *b, const bool omp) {
    p->signal = signal;
    p->b = b;
    p->used = p->hole_count = 0;
    p->terms = 0;
    p->lost = false;
    p->left = signal->energy;
    p->enough = (float)signal->residual;
    store(p->z, splat(0));
    /* An excess of v alpha leaves a relative gap of about v. */
    float noise = s->rounding * sqrtf(signal->energy) + FLT_MIN;
    p->alpha = omp ? 0 : alpha_of(signal);
    p->limit = omp ? 4 * noise / s->problem->basis.largest_norm
                   : noise + p->alpha * (float)s->problem->tolerance / 4;
}

PLA_INLINE bool omp_goes_on(const sweep *s, const path *p) {
    return (p->left > p->enough) & !p->lost &
           (!s->problem->nonzeros | (p->used - p->hole_count < s->problem->nonzeros));
}

/* Picks the next atom, and says whether it is worth a step. */
PLA_INLINE bool choose(const sweep *s, path *p) {
    p->best = lane_maximum(p->best);
    p->next = ((ints)p->best)[0] & s->atom_bits;
    return p->best[0] > p->limit;
}

/* Settles the paths for which `goes_on` is false, and keeps the others, without a branch. */
#define KEEP(goes_on)                                                                              \
    do {                                                                                           \
        int kept = 0, ended = 0;                                                                   \
        for (int n = 0; n < count; n++) {                                                          \
            path *p = ending[ended] = live[kept] = live[n];                                        \
            bool on = (goes_on);                                                                   \
            kept += on;                                                                            \
            ended += !on;                                                                          \
        }                                                                                          \
        settle(s, ending, ended, omp);                                                             \
        count = kept;                                                                              \
    } while (0)

PLA_INLINE void follow(sweep *s, path **live, int count, const bool omp) {
    path *ending[MOST_GROUP];
    uint32_t most_steps = 4 * (uint32_t)s->capacity; /* beyond them, rounding has made a cycle */
    most_steps = s->problem->steps < most_steps ? s->problem->steps : most_steps;
    for (s->slots = 0, s->steps = 0; count; s->steps++) {
        if (omp)
            KEEP(omp_goes_on(s, p));
        scan(s, live, count);
        KEEP(choose(s, p) & (s->steps < most_steps));
        s->slots = step_all(s, live, count, omp);
    }
}

PLA_INLINE void solve_block(const pla_problem *problem, pla_block *block, const bool omp) {
    const pla_basis *basis = &problem->basis;
    workspace *w = block->scratch;
    pla_multiply(problem->kernels->product, (pla_matrix){w->b, basis->code_stride}, 1,
                 (pla_matrix){block->signals->x, basis->signal_stride},
                 (pla_matrix){basis->columns, basis->code_stride}, (pla_matrix){0}, block->count,
                 basis->length, basis->atoms);
    sweep s = {
        .problem = problem,
        .gram = basis->gram,
        .stride = basis->code_stride,
        .capacity = w->capacity,
        .pull_bits = pull_bits(problem->positive),
        .atom_bits = (int32_t)(UINT32_MAX >> __builtin_clz((unsigned)basis->code_stride - 1)),
        .rounding = rounding_of(basis),
    };
    for (int row = 0; row < block->count;) {
        path *live[MOST_GROUP];
        int count = 0;
        for (; row < block->count && count < w->group; row++) {
            pla_signal *signal = &block->signals[row];
            if (signal->incomplete) { /* its Gram matrix is its own */
                signal->count = 0;
                signal->report = (pla_code_report){0};
                signal->settled = false;
                continue;
            }
            live[count] = &w->paths[count];
            start(&s, live[count++], signal, w->b + row * basis->code_stride, omp);
        }
        follow(&s, live, count, omp);
    }
}

static void solve(const pla_problem *problem, pla_block *block) {
    if (problem->method == PLA_OMP)
        solve_block(problem, block, true);
    else
        solve_block(problem, block, false);
}

const pla_solver OWN(active_set) = {create, solve};
