/* What a step shows to probes. A note names a tensor and a place in the program, and adds no call
 * to it, so training never pays for one. src/probes/rehearsal.h runs a copy that stops at them. */
#ifndef PLA_RULES_NOTES_H
#define PLA_RULES_NOTES_H

#include "plastica.h"

typedef enum {
    PLA_NOTE_SERIES,   /* a rule's own, from pla_step_probe */
    PLA_NOTE_VALUE,    /* of a layer, in a pass */
    PLA_NOTE_ACTIVITY, /* likewise */
    PLA_NOTE_ERROR,    /* the one that a layer learns from */
    PLA_NOTE_FEEDBACK, /* stands in for the transpose of `weight` */
    PLA_NOTE_CHANGE,   /* of `weight`, summed over the batch, as the optimiser gets it */
    PLA_NOTE_ASSIGNED, /* is about to replace `weight` */
} pla_note_kind;

typedef struct pla_note {
    pla_note_kind kind;
    pla_tensor value, weight;
    int layer;
    const char *name; /* of a series */
    int position;     /* the number of calls before it */
    struct pla_note *earlier;
} pla_note;

/* A value of PLA_NONE is not noted. */
void pla_note_layer(pla_step *step, pla_note_kind kind, int layer, pla_tensor value);
void pla_note_weight(pla_step *step, pla_note_kind kind, pla_tensor weight, pla_tensor value);

/* The values and activities of a new pass, if the net is small enough to be traced. */
enum { PLA_MOST_TRACED_LAYERS = 6 };
void pla_note_pass(pla_step *step, const pla_pass *pass);

#endif
