/* The iteration is that of vector/proximal.c, with a momentum and restarts for each signal. The
 * gaps are looked at every few steps. A signal's code is set aside when its gap is small enough,
 * and the loop ends when enough are. */
#include "sparse/fista_step.h"

#include <float.h>

#include "program/expression.h"
#include "program/samples.h"

enum { STEPS_BETWEEN_LOOKS = 10 };

/* Of the tolerance, so that rounding seldom lets a code through that then misses it in float64. */
#define AIM 0.97

typedef struct {
    const pla_problem *problem;
    pla_program *program;
    pla_tensor rows, gram;                  /* of the basis; the second may be absent */
    pla_tensor x, observed;                 /* [batch, length]; likewise */
    pla_tensor b, z, y, code;               /* [batch, atoms] */
    pla_tensor alpha, threshold, energy, t; /* [batch, 1] */
    pla_tensor steps, is_open;              /* likewise: so far, and whether it has no code yet */
} fista;

#define COMPUTE(...) PLA_COMPUTE(f->program, __VA_ARGS__)
#define NUMBER(value) pla_constant(f->program, value)

static void assign(const fista *f, pla_tensor variable, pla_tensor value) {
    PLA_MAP(f->program, PLA_COPY, .out = variable, .in = {value});
}

static pla_tensor row_sums(const fista *f, pla_tensor x) {
    pla_tensor ones = pla_spread(f->program, PLA_ONE, pla_info(f->program, x).columns);
    return pla_product(f->program, PLA_RIGHT_TRANSPOSED, x, ones, PLA_NONE);
}

static pla_tensor dots(const fista *f, pla_tensor x, pla_tensor y) {
    return row_sums(f, COMPUTE("x * y", x, y));
}

static pla_tensor shrunk(const fista *f, pla_tensor x, pla_tensor threshold) {
    return PLA_MAP(f->program, PLA_SHRINK,
                   .in = {x, pla_spread(f->program, threshold, f->problem->basis.atoms)},
                   .by = {NUMBER(f->problem->positive ? FLT_MAX / 2 : 0)});
}

/* c = b − zG. */
static pla_tensor correlations(const fista *f, pla_tensor z) {
    pla_program *program = f->program;
    if (f->gram)
        return pla_subtract(program, f->b, pla_product(program, PLA_PLAIN, z, f->gram, PLA_NONE));
    pla_tensor misses =
        pla_subtract(program, f->x, pla_product(program, PLA_PLAIN, z, f->rows, PLA_NONE));
    if (f->observed)
        misses = COMPUTE("x * y", misses, f->observed);
    pla_tensor c = pla_product(program, PLA_RIGHT_TRANSPOSED, misses, f->rows, PLA_NONE);
    return f->problem->basis.l2 > 0 ? COMPUTE("x - z * y", c, z, NUMBER(f->problem->basis.l2)) : c;
}

static void take_steps(const fista *f, uint32_t count) {
    if (count == 0)
        return;
    pla_repeat(f->program, (int)count);
    pla_tensor rate = NUMBER(1 / f->problem->basis.lipschitz);
    pla_tensor next =
        shrunk(f, COMPUTE("x + z * y", f->y, correlations(f, f->y), rate), f->threshold);
    pla_tensor move = COMPUTE("x - y", next, f->z);
    pla_tensor uphill = row_sums(f, COMPUTE("(x - y) * z", f->y, next, move));
    assign(f, f->z, next);
    pla_tensor t = COMPUTE("where(x, 1, y)", uphill, f->t);
    assign(f, f->t, COMPUTE("(1 + sqrt(1 + 4 * x * x)) / 2", t));
    assign(f, f->y, COMPUTE("x + z * y", f->z, move, COMPUTE("(x - 1) / y", t, f->t)));
    pla_end_repeat(f->program);
    pla_advance(f->program, f->steps, NUMBER(count), f->is_open);
}

/* The gap of the residual itself as the dual point, which serves for alpha = 0 too. */
static pla_tensor elastic_gap(const fista *f, pla_tensor c, pla_tensor penalty) {
    pla_tensor l2 = NUMBER(f->problem->basis.l2), bare = COMPUTE("x + z * y", c, f->z, l2);
    pla_tensor excess = COMPUTE("x * x / (2 * y)", shrunk(f, bare, f->alpha), l2);
    pla_tensor own = COMPUTE("x * (z * x / 2 - y)", f->z, bare, l2);
    return COMPUTE("x + y", penalty, row_sums(f, COMPUTE("x + y", excess, own)));
}

/* Above 0 for the signals that must go on. The gap is that of vector/certificate.h. Where float32
 * cannot tell it from the tolerance, the signal stops too, and is left to the caller. */
static pla_tensor gap_excess(const fista *f) {
    pla_tensor c = correlations(f, f->z), pulls = f->problem->positive ? c : COMPUTE("abs(x)", c);
    pla_tensor largest =
        COMPUTE("max(x, y)", dots(f, pulls, pla_top(f->program, pulls, 1)), f->alpha);
    pla_tensor size = row_sums(f, COMPUTE("abs(x)", f->z)), with_residual = dots(f, f->z, c);
    pla_tensor penalty = COMPUTE("x * y", f->alpha, size);
    pla_tensor squares =
        COMPUTE("max(x - y - z, 0)", f->energy, dots(f, f->z, f->b), with_residual);
    pla_tensor shortfall = COMPUTE("(x - y) / max(x, 1e-37)", largest, f->alpha);
    pla_tensor gap = COMPUTE("x * x * y / 2 + z", shortfall, squares,
                             COMPUTE("x - (1 - y) * z", penalty, shortfall, with_residual));
    if (f->problem->basis.l2 > 0)
        gap = COMPUTE("min(x, y)", gap, elastic_gap(f, c, penalty));
    pla_tensor wanted =
        COMPUTE("z * (x / 2 + y)", squares, penalty, NUMBER(AIM * f->problem->tolerance));
    pla_tensor doubt = COMPUTE("z * sqrt(x) * y", f->energy, size,
                               NUMBER(2 * FLT_EPSILON * f->problem->basis.largest_norm));
    return COMPUTE("x - max(y - z, z)", gap, wanted, doubt);
}

static void set_codes_aside(const fista *f) {
    assign(f, f->code, COMPUTE("where(x, y, z)", f->is_open, f->z, f->code));
}

static void iterate(const fista *f) {
    const uint32_t steps = f->problem->steps;
    const uint32_t looks = f->problem->tolerance < 0 ? 0 : steps / STEPS_BETWEEN_LOOKS;
    take_steps(f, steps - looks * STEPS_BETWEEN_LOOKS);
    set_codes_aside(f);
    if (looks == 0)
        return;
    pla_repeat(f->program, (int)looks);
    assign(f, f->is_open, COMPUTE("where(y, x, 0)", f->is_open, gap_excess(f)));
    pla_exit_loop(f->program, COMPUTE("x - y", pla_total(f->program, f->is_open),
                                      pla_fed(f->program, PLA_FISTA_FED_LEFT)));
    take_steps(f, STEPS_BETWEEN_LOOKS);
    set_codes_aside(f);
    pla_end_repeat(f->program);
}

static pla_tensor matrix_of(pla_program *program, float *values, int rows, int columns) {
    pla_view view = {"", .rows = (size_t)rows, (size_t)columns, (size_t)pla_stride(columns)};
    view.values = values;
    return values ? pla_external(program, &view) : PLA_NONE;
}

static void start(fista *f) {
    const pla_basis *basis = &f->problem->basis;
    pla_program *program = f->program;
    f->rows = matrix_of(program, basis->rows, basis->atoms, basis->length);
    f->gram = matrix_of(program, basis->gram, basis->atoms, basis->atoms);
    if (f->problem->missing)
        f->observed = pla_gather(program, PLA_FISTA_OBSERVED, basis->length, 1);
    f->x = pla_gather(program, PLA_FISTA_SIGNALS, basis->length, 1);
    f->alpha = pla_gather(program, PLA_FISTA_ALPHAS, 1, 1);
    f->threshold = COMPUTE("x * y", f->alpha, NUMBER(1 / basis->lipschitz));
    f->energy = dots(f, f->x, f->x);
    f->b = pla_product(program, PLA_RIGHT_TRANSPOSED, f->x, f->rows, PLA_NONE);
    f->z = pla_zeros(program, PLA_BATCH, basis->atoms);
    f->y = pla_zeros(program, PLA_BATCH, basis->atoms);
    f->code = pla_zeros(program, PLA_BATCH, basis->atoms);
    f->steps = pla_zeros(program, PLA_BATCH, 1);
    f->t = COMPUTE("x + 1", f->steps);
    f->is_open = COMPUTE("x + 1", f->steps);
}

pla_program pla_fista_step(const pla_problem *problem, int batch) {
    pla_program program = pla_program_start(batch);
    fista f = {problem, .program = &program};
    start(&f);
    iterate(&f);
    const int atoms = problem->basis.atoms;
    pla_tensor results =
        pla_new_tensor(&program, PLA_TEMPORARY, PLA_BATCH, atoms + PLA_FISTA_COLUMNS);
    pla_put_columns(&program, results, 0, f.code);
    pla_put_columns(&program, results, atoms + PLA_FISTA_STEPS, f.steps);
    pla_put_columns(&program, results, atoms + PLA_FISTA_IS_OPEN, f.is_open);
    pla_scatter(&program, results);
    return program;
}
