#include "coding.h"

#include <math.h>
#include <string.h>

#include "failure.h"

static const double usual_alpha = 0.1;

const char *read_tolerance(const char *text, void *value) {
    *(double *)value = -1;
    return strcmp(text, "none") == 0 || !read_positive(text, value) ? NULL
                                                                    : "a number above 0, or none";
}

bool coding_is_omp(const coding *asked) {
    return asked->options.solver && strcmp(asked->options.solver, "omp") == 0;
}

static pla_status settle_omp(coding *asked, pla_error *error) {
    if (asked->options.alpha > 0)
        return WRONG_CALL(error, "omp takes --nonzeros or --residual, not --alpha");
    if (asked->nonzeros == 0 && asked->options.residual == 0)
        return WRONG_CALL(error, "omp needs --nonzeros or --residual");
    if (asked->nonzeros != floor(asked->nonzeros))
        return WRONG_CALL(error, "omp takes a whole number of non-zeros, not %g", asked->nonzeros);
    asked->options.nonzeros = (size_t)fmin(asked->nonzeros, INT32_MAX);
    asked->nonzeros = 0;
    return PLA_OK;
}

static void take_defaults(coding *asked, const pla_dictionary_facts *made_for) {
    pla_coder_options *options = &asked->options;
    options->solver = options->solver ? options->solver : made_for->solver;
    options->positive |= made_for->positive;
    if (!coding_is_omp(asked)) {
        options->alpha = made_for->alpha;
        options->l2 = options->l2 > 0 ? options->l2 : made_for->l2;
    } else if (asked->nonzeros == 0 && options->residual == 0) {
        asked->nonzeros = (double)made_for->nonzeros;
        options->residual = made_for->residual;
    }
}

pla_status coding_settle(coding *asked, const pla_dictionary *dictionary, pla_error *error) {
    if (asked->options.alpha > 0 && asked->nonzeros > 0 && !coding_is_omp(asked))
        return WRONG_CALL(error, "give --alpha or --nonzeros, not both");
    const pla_dictionary_facts *made_for = dictionary ? pla_dictionary_about(dictionary) : NULL;
    if (made_for && asked->options.alpha == 0)
        take_defaults(asked, made_for);
    if (coding_is_omp(asked))
        return settle_omp(asked, error);
    if (asked->options.residual > 0)
        return WRONG_CALL(error, "--residual is for --solver omp");
    if (asked->options.alpha == 0 && !(made_for && made_for->l2 > 0))
        asked->options.alpha = usual_alpha;
    return PLA_OK;
}
