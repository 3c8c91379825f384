#include "probes/energy.h"

#include <math.h>
#include <string.h>

/* Times the first energy. A net that has learned starts near zero, where a small step of its
 * weights can multiply the energy, so it must also pass this, and all earlier first energies. */
#define BLOWN_UP 10
#define LEAST_BLOWN_UP 0.01

static bool is_energy(const pla_note *note) {
    return note->kind == PLA_NOTE_SERIES && note->layer == 0 && strcmp(note->name, "energy") == 0;
}

static bool see(const pla_sight *sight, void *context) {
    pla_energy_watch *watch = context;
    watch->last = pla_sight_total(sight, watch->samples);
    if (watch->rounds++ == 0)
        watch->first = watch->last;
    watch->highest_first = fmax(watch->highest_first, watch->first);
    return true;
}

void pla_energy_start(pla_energy_watch *watch, const pla_step *step) {
    pla_listener listener = {is_energy, see, .context = watch};
    *watch = (pla_energy_watch){.rehearsal = {step, .listener = listener},
                                .highest_first = LEAST_BLOWN_UP,
                                .is_possible = pla_has_notes(step, &listener) &&
                                               !pla_would_call_back(step, &listener)};
}

pla_status pla_energy_look(pla_energy_watch *watch, const pla_sample *sample, pla_error *error) {
    watch->samples = sample->count;
    watch->rounds = 0;
    return watch->is_possible ? pla_rehearse(&watch->rehearsal, sample, NULL, error) : PLA_OK;
}

bool pla_energy_diverged(const pla_energy_watch *watch) {
    return watch->rounds > 1 && isfinite(watch->first) &&
           !(watch->last <= fmax(BLOWN_UP * fabs(watch->first), watch->highest_first));
}

void pla_energy_free(pla_energy_watch *watch) {
    pla_rehearsal_free(&watch->rehearsal);
}
