/* Taking the notes of rules/notes.h. */
#include "base/spelling.h"
#include "rules/notes.h"
#include "rules/step.h"

static void take(pla_step *step, pla_note note) {
    if (!note.value || !pla_step_is_sound(step))
        return;
    pla_note *kept = pla_arena_array(&step->memory, 1, sizeof *kept);
    step->program.out_of_memory |= !kept;
    if (!kept)
        return;
    note.position = step->program.call_count;
    note.earlier = step->last_note;
    *kept = note;
    step->last_note = kept;
}

void pla_note_layer(pla_step *step, pla_note_kind kind, int layer, pla_tensor value) {
    take(step, (pla_note){kind, value, .layer = layer});
}

void pla_note_weight(pla_step *step, pla_note_kind kind, pla_tensor weight, pla_tensor value) {
    take(step, (pla_note){kind, value, .weight = weight});
}

void pla_note_pass(pla_step *step, const pla_pass *pass) {
    int last = pla_step_layers(step);
    for (int layer = 1; pass && last <= PLA_MOST_TRACED_LAYERS && layer <= last; layer++) {
        pla_tensor value = pla_step_value(step, pass, layer);
        pla_tensor activity = pla_step_activity(step, pass, layer);
        pla_note_layer(step, PLA_NOTE_VALUE, layer, value);
        if (activity != value)
            pla_note_layer(step, PLA_NOTE_ACTIVITY, layer, activity);
    }
}

void pla_step_probe(pla_step *step, const char *name, int layer, pla_tensor value) {
    if (!pla_is_utf8(name) || !*name)
        (void)PLA_REFUSE(step, "a probe needs a name");
    if (!pla_step_has_layer(step, layer, 0) || !value || !pla_step_has_tensor(step, value))
        return;
    const char *own_name = pla_arena_print(&step->memory, "%s", name);
    step->program.out_of_memory |= !own_name;
    take(step, (pla_note){PLA_NOTE_SERIES, value, .layer = layer, .name = own_name});
}
