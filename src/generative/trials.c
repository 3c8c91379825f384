#include "generative/trials.h"

#include <math.h>
#include <string.h>

#include "base/status.h"

enum { MOST_TRIALS = 7680, ROOMY_FLOATS = 1 << 22 };

pla_status pla_trials_start(pla_trials *trials, pla_settler *settler, const pla_examples *examples,
                            size_t most, pla_error *error) {
    *trials = (pla_trials){settler, examples, .classes = settler->units[0],
                           .units = settler->units[settler->layers - 1]};
    size_t room = ROOMY_FLOATS / (trials->classes + trials->units) + 1;
    room = room < MOST_TRIALS ? room : MOST_TRIALS;
    trials->room = room = most && most < room ? most : room;
    pla_arena *memory = &trials->memory;
    trials->list = pla_arena_array(memory, room, sizeof *trials->list);
    trials->labels = pla_arena_array(memory, room, trials->classes * sizeof(float));
    trials->rows = pla_arena_array(memory, room, trials->units * sizeof(float));
    trials->equilibria = pla_arena_array(memory, room, sizeof *trials->equilibria);
    trials->layers = pla_arena_array(memory, settler->layers, sizeof *trials->layers);
    return trials->list && trials->labels && trials->rows && trials->equilibria && trials->layers
               ? PLA_OK
               : PLA_OUT_OF_MEMORY(error);
}

static void place_row(const pla_trials *trials, size_t i) {
    size_t example = trials->list[i].example, units = trials->units;
    float *row = trials->rows + i * units;
    if (i > 0 && trials->list[i - 1].example == example) {
        memcpy(row, row - units, units * sizeof *row);
        return;
    }
    const pla_examples *examples = trials->examples;
    for (size_t u = 0; u < units; u++)
        row[u] = trials->hidden && trials->hidden[u]
                     ? NAN
                     : (float)pla_source_value(&examples->inputs, examples->rows[example], u);
}

pla_status pla_trials_run(pla_trials *trials, size_t count, bool fills, pla_error *error) {
    pla_settler *settler = trials->settler;
    memset(trials->labels, 0, count * trials->classes * sizeof(float));
    for (size_t i = 0; i < count; i++) {
        trials->labels[i * trials->classes + (size_t)trials->list[i].label] = 1;
        place_row(trials, i);
    }
    trials->layers[0].given = trials->labels;
    trials->layers[settler->layers - 1] =
        (pla_layer_values){trials->rows, fills ? trials->rows : NULL};
    pla_status status = pla_settler_run(settler, count, trials->layers, trials->equilibria, error);
    if (status == PLA_ERROR_DATA && settler->failed_row < count)
        return PLA_TOO_LARGE_ROW(error, trials->list[settler->failed_row].example);
    return status;
}

pla_status pla_try_classes(pla_trials *trials, const uint32_t *chosen, size_t count,
                           pla_energy_taker *take, void *context, pla_error *error) {
    size_t classes = trials->classes, all = count * classes;
    double *energies = pla_arena_array(&trials->memory, classes, sizeof *energies);
    if (!energies)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t done = 0; done < all; done += trials->room) {
        size_t now = all - done < trials->room ? all - done : trials->room;
        for (size_t i = 0; i < now; i++) {
            size_t place = (done + i) / classes;
            trials->list[i] =
                (pla_trial){chosen ? chosen[place] : place, (int32_t)((done + i) % classes)};
        }
        PLA_TRY(pla_trials_run(trials, now, false, error));
        for (size_t i = 0; i < now; i++) {
            pla_trial trial = trials->list[i];
            energies[trial.label] = trials->equilibria[i].energy;
            if ((size_t)trial.label + 1 == classes)
                take(context, trial.example, energies);
        }
    }
    return PLA_OK;
}

size_t pla_lowest(const double *energies, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = energies[i] < energies[best] ? i : best;
    return best;
}
