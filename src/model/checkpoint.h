/* What a model may hold beside its weights, so that its training can go on as if it had never
 * stopped. src/train/resume.c fills it and reads it; to a model file it is only tensors and JSON.
 */
#ifndef PLA_MODEL_CHECKPOINT_H
#define PLA_MODEL_CHECKPOINT_H

#include <jansson.h>

#include "base/arena.h"
#include "plastica.h"

#define PLA_CHECKPOINT_PREFIX "checkpoint/" /* of each tensor's name */

typedef struct {
    json_t *place; /* in the run; NULL if there is no checkpoint */
    pla_view *tensors;
    size_t count;
    pla_arena memory;
} pla_checkpoint;

static inline void pla_checkpoint_clear(pla_checkpoint *checkpoint) {
    json_decref(checkpoint->place);
    pla_arena_free(&checkpoint->memory);
    *checkpoint = (pla_checkpoint){0};
}

#endif
