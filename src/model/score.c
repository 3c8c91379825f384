#include "model/score.h"

#include <math.h>

struct pla_target_sums {
    double mean, spread; /* of the targets, by Welford's method */
    double squared_error;
};

bool pla_scorer_start(pla_scorer *scorer, const pla_transform *transform,
                      const pla_examples *examples, pla_arena *memory) {
    *scorer = (pla_scorer){transform, .examples = examples};
    if (pla_transform_task(transform) == PLA_TASK_CLASSES)
        return true;
    scorer->targets = pla_arena_array(memory, examples->targets.columns, sizeof *scorer->targets);
    return scorer->targets != NULL;
}

void pla_scorer_add(pla_scorer *scorer, size_t row, const double *outputs) {
    const pla_source *source = &scorer->examples->targets;
    scorer->rows++;
    if (!scorer->targets) {
        int32_t best = 0;
        for (int32_t label = 1; (size_t)label < source->columns; label++)
            best = outputs[label] > outputs[best] ? label : best;
        scorer->right += best == ((const int32_t *)source->values)[row];
        return;
    }
    for (size_t column = 0; column < source->columns; column++) {
        struct pla_target_sums *sums = &scorer->targets[column];
        double target =
            pla_transform_restore(scorer->transform, column, pla_source_value(source, row, column));
        double gap = target - sums->mean;
        sums->mean += gap / (double)scorer->rows;
        sums->spread += gap * (target - sums->mean);
        sums->squared_error += (outputs[column] - target) * (outputs[column] - target);
    }
}

/* Several targets share one RMSE, and have the mean of their R². */
pla_score pla_scorer_result(const pla_scorer *scorer) {
    double rows = (double)scorer->rows;
    pla_score score = {scorer->rows, scorer->loss / rows, NAN, NAN, NAN, scorer->examples->remarks};
    if (!scorer->targets) {
        score.accuracy = (double)scorer->right / rows;
        return score;
    }
    size_t count = scorer->examples->targets.columns;
    double squared_error = 0, unexplained = 0;
    for (const struct pla_target_sums *sums = scorer->targets; sums < scorer->targets + count;
         sums++) {
        squared_error += sums->squared_error;
        unexplained += sums->spread > 0 ? sums->squared_error / sums->spread : NAN;
    }
    score.rmse = sqrt(squared_error / (rows * (double)count));
    score.r2 = 1 - unexplained / (double)count;
    return score;
}
