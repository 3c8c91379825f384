/* Choosing from each rule's grid, and summing its seeds up. */
#include <math.h>

#include "compare/comparison.h"

pla_validation_mean pla_mean_validation(const pla_comparison *comparison,
                                        const pla_candidate *candidate) {
    pla_validation_mean sum = {0};
    for (const pla_run *run = candidate->runs; run < candidate->runs + comparison->seeds; run++)
        if (run->status == PLA_OK)
            sum = (pla_validation_mean){sum.seeds + 1, sum.accuracy + run->validation.accuracy,
                                        sum.rmse + run->validation.rmse,
                                        sum.loss + run->validation.loss};
    double seeds = sum.seeds ? (double)sum.seeds : NAN;
    return (pla_validation_mean){sum.seeds, sum.accuracy / seeds, sum.rmse / seeds,
                                 sum.loss / seeds};
}

/* One that diverged under some seed loses to one that never did. The loss breaks a tie. */
static bool is_better(const pla_comparison *comparison, pla_validation_mean a,
                      pla_validation_mean b) {
    if (a.seeds != b.seeds)
        return a.seeds > b.seeds;
    double lead = comparison->classes ? a.accuracy - b.accuracy : b.rmse / a.rmse - 1;
    return fabs(lead) > 1e-12 ? lead > 0 : a.loss < b.loss;
}

static pla_statistic statistic_of(const pla_run *runs, size_t seeds, int figure) {
    double count = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < seeds; i++)
        if (runs[i].status == PLA_OK && isfinite(runs[i].figures[figure])) {
            sum += runs[i].figures[figure];
            count++;
        }
    double mean = count > 0 ? sum / count : NAN;
    for (size_t i = 0; i < seeds; i++)
        if (runs[i].status == PLA_OK && isfinite(runs[i].figures[figure]))
            squares += pow(runs[i].figures[figure] - mean, 2);
    return (pla_statistic){mean, count > 1 ? sqrt(squares / (count - 1)) : NAN};
}

static const char *describe_choices(pla_comparison *comparison, const pla_entry *entry) {
    const char *text = "";
    for (size_t i = 0; text && i < entry->axes; i++)
        text = pla_arena_print(&comparison->memory, "%s%s%s=%s", text, i ? " " : "",
                               entry->best->choices[i].key, entry->best->choices[i].value);
    return text;
}

static void sum_up(pla_comparison *comparison, pla_entry *entry) {
    const pla_run *runs = entry->best->runs;
    size_t seeds = comparison->seeds, scored = pla_mean_validation(comparison, entry->best).seeds;
    entry->standing = (pla_standing){
        .label = entry->label,
        .chosen = scored ? describe_choices(comparison, entry) : "",
        .seeds = scored,
        .accuracy = statistic_of(runs, seeds, PLA_ACCURACY),
        .rmse = statistic_of(runs, seeds, PLA_RMSE),
        .r2 = statistic_of(runs, seeds, PLA_R2),
        .loss = statistic_of(runs, seeds, PLA_LOSS),
        .seconds = statistic_of(runs, seeds, PLA_SECONDS),
        .angle = statistic_of(runs, seeds, PLA_ANGLE),
        .distance = statistic_of(runs, seeds, PLA_DISTANCE),
    };
    for (size_t i = 0; i < seeds && !entry->standing.failure; i++)
        entry->standing.failure = pla_failure_of(&runs[i]);
}

pla_status pla_find_standings(pla_comparison *comparison, pla_error *error) {
    for (size_t i = 0; i < comparison->entry_count; i++) {
        pla_entry *entry = &comparison->entries[i];
        entry->best = entry->candidates;
        for (size_t c = 1; c < entry->candidate_count; c++)
            if (is_better(comparison, pla_mean_validation(comparison, &entry->candidates[c]),
                          pla_mean_validation(comparison, entry->best)))
                entry->best = &entry->candidates[c];
        sum_up(comparison, entry);
        if (!entry->standing.chosen)
            return PLA_OUT_OF_MEMORY(error);
    }
    return PLA_OK;
}
