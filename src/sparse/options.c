#include "sparse/options.h"

#include <string.h>

#include "base/names.h"
#include "program/runner.h"
#include "sparse/arrays.h"
#include "sparse/dictionary.h"

#define USUAL_TOLERANCE 1e-4

static const char *const methods[] = {[PLA_EXACT] = "exact",
                                      [PLA_ISTA] = "ista",
                                      [PLA_FISTA] = "fista",
                                      [PLA_COD] = "cod",
                                      [PLA_OMP] = "omp"};

static pla_status check_omp(const pla_coder_options *options, pla_error *error) {
    if (!options->nonzeros && options->residual == 0)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "omp needs a number of non-zeros or a bound on the residual");
    return options->l2 > 0 ? PLA_FAIL(error, PLA_ERROR_OPTION, "omp has no l2 term") : PLA_OK;
}

static pla_status check_lasso(const pla_coder_options *options, const pla_problem *problem,
                              pla_error *error) {
    if (options->nonzeros || options->residual > 0)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "a number of non-zeros and a bound on the residual are for omp, not %s",
                        methods[problem->method]);
    if (problem->alpha == 0 && options->l2 == 0)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "alpha must be above 0, unless l2 is; omp fits without a penalty");
    if (!(options->tolerance < 1))
        return PLA_FAIL(error, PLA_ERROR_OPTION, "the tolerance must be below 1, but is %g",
                        options->tolerance);
    if (options->tolerance < 0 && (problem->method == PLA_EXACT || !options->steps))
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "only ista, fista and cod, with a number of steps, can do without a "
                        "tolerance");
    return PLA_OK;
}

pla_status pla_read_coder_options(size_t atoms, const pla_coder_options *options,
                                  pla_problem *problem, pla_error *error) {
    size_t method = PLA_EXACT;
    const pla_device *device;
    if (options->solver)
        PLA_TRY(PLA_FIND_NAME("solver", options->solver, methods, &method, error));
    PLA_TRY(pla_find_device(options->device, &device, error));
    if (!pla_is_processor(options->device) && method != PLA_FISTA)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "%s cannot run the solver %s, only fista",
                        device->name, methods[method]);
    PLA_TRY(pla_check_amount("alpha", options->alpha, error));
    PLA_TRY(pla_check_amount("l2", options->l2, error));
    PLA_TRY(pla_check_amount("the bound on the residual", options->residual, error));
    PLA_TRY(pla_check_amount("the number of threads", options->threads, error));
    if (options->nonzeros > atoms)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "a code of %zu atoms cannot have %zu non-zeros",
                        atoms, options->nonzeros);
    if (options->steps > INT32_MAX)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "the steps must be at most %d", INT32_MAX);
    size_t usual_steps = method == PLA_COD         ? 1000000
                         : pla_is_proximal(method) ? 100000
                                                   : 1000 + 10 * atoms;
    *problem = (pla_problem){
        .method = (pla_method)method,
        .alpha = options->alpha,
        .residual = options->residual,
        .tolerance = options->tolerance != 0 ? options->tolerance : USUAL_TOLERANCE,
        .steps = (uint32_t)(options->steps ? options->steps : usual_steps),
        .nonzeros = (int)options->nonzeros,
        .positive = options->positive,
        .missing = options->missing,
    };
    return method == PLA_OMP ? check_omp(options, error) : check_lasso(options, problem, error);
}

pla_coder_options pla_with_defaults_of(const pla_dictionary_facts *facts,
                                       const pla_coder_options *options) {
    pla_coder_options full = options ? *options : (pla_coder_options){0};
    if (!full.solver && full.alpha == 0)
        full.solver = facts->solver;
    bool omp = full.solver && strcmp(full.solver, methods[PLA_OMP]) == 0;
    if (omp && !full.nonzeros && full.residual == 0) {
        full.nonzeros = facts->nonzeros;
        full.residual = facts->residual;
    }
    full.alpha = full.alpha != 0 ? full.alpha : facts->alpha;
    full.l2 = full.l2 != 0 || omp ? full.l2 : facts->l2;
    full.positive |= facts->positive;
    return full;
}

void pla_dictionary_fill_coding(const pla_dictionary *dictionary, pla_coder_options *options) {
    *options = pla_with_defaults_of(&dictionary->facts, options);
}

pla_status pla_record_coding(pla_dictionary_facts *facts, const pla_coder_options *options,
                             pla_error *error) {
    pla_problem problem;
    PLA_TRY(pla_read_coder_options(facts->atoms, options, &problem, error));
    facts->solver = methods[problem.method];
    facts->alpha = options->alpha;
    facts->l2 = options->l2;
    facts->positive = options->positive;
    facts->nonzeros = options->nonzeros;
    facts->residual = options->residual;
    return PLA_OK;
}

pla_status pla_dictionary_set_coding(pla_dictionary *dictionary, const pla_coder_options *options,
                                     pla_error *error) {
    return pla_record_coding(&dictionary->facts, options, error);
}
