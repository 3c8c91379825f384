#include "generative/classify.h"

#include <math.h>

#include "base/status.h"
#include "generative/trials.h"

typedef struct {
    const pla_trials *trials;
    double *outputs;
    pla_scorer *scorer;
} verdicts;

static void take_energies(void *context, size_t example, double *energies) {
    const verdicts *to = context;
    const pla_examples *examples = to->trials->examples;
    size_t classes = to->trials->classes;
    double lowest = energies[pla_lowest(energies, classes)], sum = 0;
    double *shares = to->scorer ? energies : to->outputs + example * classes;
    int32_t label = pla_example_label(examples, example);
    if (to->scorer)
        to->scorer->loss += label < 0 ? lowest : energies[label];
    for (size_t c = 0; c < classes; c++)
        sum += shares[c] = exp(lowest - energies[c]);
    for (size_t c = 0; c < classes; c++)
        shares[c] /= sum;
    if (to->scorer)
        pla_scorer_add(to->scorer, examples->rows[example], 0, shares);
}

pla_status pla_classify(pla_settler *settler, const pla_examples *examples, double *outputs,
                        pla_scorer *scorer, pla_error *error) {
    pla_trials trials;
    pla_status status =
        pla_trials_start(&trials, settler, examples, examples->count * settler->units[0], error);
    if (status == PLA_OK)
        status = pla_try_classes(&trials, NULL, examples->count, take_energies,
                                 &(verdicts){&trials, outputs, scorer}, error);
    pla_arena_free(&trials.memory);
    return status;
}
