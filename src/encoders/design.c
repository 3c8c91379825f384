/* An encoder's design, and the net that it stands for (Gregor and LeCun, 2010). Layer k ends in the
 * item "code<k>", a shrinkage, and later layers read that as "z<k>". */
#include <stdarg.h>
#include <stdlib.h>

#include "base/names.h"
#include "base/spelling.h"
#include "encoders/encoder.h"

enum { USUAL_LAYERS = 5, MOST_LAYERS = 128 };
#define USUAL_DENSITY 0.25

static const char *const kinds[] = {[PLA_LISTA] = "lista",
                                    [PLA_LEARNED_COD] = "cod",
                                    [PLA_SHRINK_BASELINE] = "shrink",
                                    [PLA_TANH_BASELINE] = "tanh"};
static const char *const couplings[] = {[PLA_DENSE] = "dense",
                                        [PLA_PRUNED] = "sparse",
                                        [PLA_LOW_RANK] = "low-rank",
                                        [PLA_RESIDUAL] = "residual",
                                        [PLA_ANALYTIC] = "analytic"};

/* ---- Checks ---- */

static bool is_baseline(const pla_encoder *encoder) {
    return encoder->kind == PLA_SHRINK_BASELINE || encoder->kind == PLA_TANH_BASELINE;
}

static size_t shorter_side(const pla_dictionary_facts *facts) {
    return facts->atoms < facts->length ? facts->atoms : facts->length;
}

static pla_status check_fit(const pla_encoder *e, const pla_encoder_design *d, pla_error *error) {
    const bool lista = e->kind == PLA_LISTA;
    const struct {
        bool wrong;
        const char *why;
    } misfits[] = {
        {is_baseline(e) && (d->layers > 1 || d->untied), "a baseline has one layer"},
        {!lista && e->coupling != PLA_DENSE, "only lista has a choice of coupling"},
        {!lista && d->selected, "only lista has support selection"},
        {!lista && d->momentum, "only lista has momentum"},
        {d->density != 0 && e->coupling != PLA_PRUNED, "a density is for the sparse coupling"},
        {d->rank && e->coupling != PLA_LOW_RANK, "a rank is for the low-rank coupling"},
        {d->untied && e->coupling == PLA_ANALYTIC, "the analytic coupling has no matrix to untie"},
    };
    for (size_t i = 0; i < PLA_COUNT(misfits); i++)
        if (misfits[i].wrong)
            return PLA_FAIL(error, PLA_ERROR_OPTION, "%s", misfits[i].why);
    return PLA_OK;
}

static pla_status check_ranges(const pla_dictionary_facts *facts, const pla_encoder_design *d,
                               pla_error *error) {
    const struct {
        const char *name;
        double value, most;
    } ranges[] = {
        {"the layers", (double)d->layers, MOST_LAYERS},
        {"the density", d->density, 1},
        {"the rank", (double)d->rank, (double)shorter_side(facts)},
        {"the selected entries", (double)d->selected, (double)facts->atoms},
    };
    for (size_t i = 0; i < PLA_COUNT(ranges); i++)
        if (!(ranges[i].value >= 0 && ranges[i].value <= ranges[i].most))
            return PLA_FAIL(error, PLA_ERROR_OPTION, "%s must be above 0 and at most %g, not %g",
                            ranges[i].name, ranges[i].most, ranges[i].value);
    return PLA_OK;
}

pla_status pla_read_design(pla_encoder *encoder, const pla_encoder_design *design,
                           pla_error *error) {
    const pla_dictionary_facts *facts = &encoder->dictionary->facts;
    size_t kind = PLA_LISTA, coupling = PLA_DENSE;
    if (design->kind)
        PLA_TRY(PLA_FIND_NAME("kind", design->kind, kinds, &kind, error));
    if (design->coupling)
        PLA_TRY(PLA_FIND_NAME("coupling", design->coupling, couplings, &coupling, error));
    encoder->kind = (pla_encoder_kind)kind;
    encoder->coupling = (pla_coupling)coupling;
    PLA_TRY(check_fit(encoder, design, error));
    PLA_TRY(check_ranges(facts, design, error));
    pla_encoder_design *own = &encoder->facts.design;
    *own = *design;
    own->kind = kinds[kind];
    own->coupling = couplings[coupling];
    own->alpha = facts->alpha;
    own->l2 = facts->l2;
    own->positive = facts->positive;
    if (!own->layers)
        own->layers = is_baseline(encoder) ? 1 : USUAL_LAYERS;
    if (coupling == PLA_PRUNED && own->density == 0)
        own->density = USUAL_DENSITY;
    if (coupling == PLA_LOW_RANK && !own->rank)
        own->rank = (shorter_side(facts) + 1) / 2;
    return PLA_OK;
}

/* ---- The net ---- */

typedef struct {
    FILE *text;
    const pla_encoder *encoder;
    const pla_encoder_design *design;
    size_t atoms, length;
    int k; /* the layer being written, from 1 */
} writer;

__attribute__((format(printf, 2, 3))) static void put(const writer *w, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(w->text, format, arguments);
    va_end(arguments);
}

/* The item "<name><k>", with the matrix of layer `tied_to` unless that is this one. */
static void put_matrix(const writer *w, const char *name, const char *op, size_t columns,
                       int tied_to) {
    put(w, "%s%d: %s %zu%s", name, w->k, op, columns, *op == 'd' ? " bias=0" : "");
    if (tied_to != w->k)
        put(w, " tie=%s%d", name, tied_to);
    put(w, ", ");
}

/* The layer that has the matrix, of those from `first` on. */
static int owner(const writer *w, int first) {
    return w->design->untied ? w->k : first;
}

static void put_filter(const writer *w) {
    put_matrix(w, "filter", w->encoder->coupling == PLA_ANALYTIC ? "fixed" : "dense", w->atoms,
               owner(w, 1));
    if (pla_works_from_residual(w->encoder))
        put(w, "stride%d: gain, ", w->k);
}

/* The selection grows over the first two thirds of the layers. */
static void put_shrinkage(const writer *w) {
    double share = fmin(1, 1.5 * w->k / (double)w->design->layers);
    put(w, "code%d: shrink%s", w->k, w->design->positive ? " positive=1" : "");
    if (w->design->selected)
        put(w, " select=%.0f", ceil(share * (double)w->design->selected));
    put(w, ", ");
}

/* z + gain * (x − zD) W, where the l2 term takes a share of z. */
static void put_residual_step(const writer *w) {
    bool decays = w->design->l2 > 0;
    if (decays)
        put(w, "carry%d: gain, from z%d, ", w->k, w->k - 1);
    put_matrix(w, "atoms", "fixed", w->length, 2);
    put(w, "from input, subtract atoms%d, ", w->k);
    put_filter(w);
    put(w, "add %s%d, ", decays ? "carry" : "z", decays ? w->k : w->k - 1);
}

/* xW + zS */
static void put_mutual_step(const writer *w) {
    const pla_coupling coupling = w->encoder->coupling;
    if (w->design->untied) {
        put(w, "from input, ");
        put_filter(w);
        put(w, "from z%d, ", w->k - 1);
    }
    if (coupling == PLA_LOW_RANK) {
        put(w, "carry%d: gain, from z%d, ", w->k, w->k - 1);
        put_matrix(w, "down", "dense", w->design->rank, owner(w, 2));
        put_matrix(w, "up", "dense", w->atoms, owner(w, 2));
        put(w, "add carry%d, ", w->k);
    } else {
        put_matrix(w, "mutual", coupling == PLA_PRUNED ? "pruned" : "dense", w->atoms, owner(w, 2));
    }
    put(w, "add filter%d, ", owner(w, 1));
}

static void put_lista_layer(const writer *w) {
    put(w, "z%d: sparse 1, ", w->k - 1);
    if (w->design->momentum && w->k > 2)
        put(w, "subtract z%d, ", w->k - 2);
    if (w->design->momentum)
        put(w, "momentum%d: gain 0, from z%d, ", w->k, w->k - 1);
    (pla_works_from_residual(w->encoder) ? put_residual_step : put_mutual_step)(w);
    if (w->design->momentum)
        put(w, "add momentum%d, ", w->k);
}

/* With b = xW at first: z takes the entry of shrink(b) that differs most from it, and b gains that
 * change times its row of S. The change is read off z, so that z is a layer, where errors gather.
 */
static void put_descent_step(const writer *w) {
    char one_entry[PLA_NUMBER_BYTES];
    pla_format_number(1 / (double)w->atoms, one_entry);
    const int last = w->k - 1;
    if (last == 1)
        put(w, "z2: largest, ");
    else
        put(w, "subtract z%d, largest, z%d: add z%d, subtract z%d, ", last, w->k, last, last);
    put(w, "sparse %s, ", one_entry);
    put_matrix(w, "mutual", "dense", w->atoms, owner(w, 2));
    put(w, "b%d: add %s%d, ", w->k, last == 1 ? "filter" : "b", last);
}

static void put_layers(writer *w) {
    put_filter(w);
    if (w->encoder->kind == PLA_TANH_BASELINE) {
        put(w, "tanh, gain, %s", w->design->positive ? "relu, " : "");
        return;
    }
    put_shrinkage(w);
    while (++w->k <= (int)w->design->layers) {
        (w->encoder->kind == PLA_LEARNED_COD ? put_descent_step : put_lista_layer)(w);
        put_shrinkage(w);
    }
}

char *pla_write_net(const pla_encoder *encoder) {
    const pla_dictionary_facts *facts = &encoder->dictionary->facts;
    char *text = NULL;
    size_t size;
    writer w = {open_memstream(&text, &size),
                encoder,
                &encoder->facts.design,
                facts->atoms,
                facts->length,
                1};
    if (!w.text)
        return NULL;
    put_layers(&w);
    put(&w, "end");
    bool failed = ferror(w.text);
    if (fclose(w.text) == 0 && !failed)
        return text;
    free(text);
    return NULL;
}
