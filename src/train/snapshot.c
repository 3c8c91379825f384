#include "train/snapshot.h"

#include <string.h>

bool pla_snapshot_start(pla_snapshot *snapshot, const pla_view *views, size_t count,
                        pla_arena *memory) {
    *snapshot = (pla_snapshot){views, pla_arena_array(memory, count, sizeof *views), count};
    for (size_t i = 0; snapshot->copies && i < count; i++) {
        pla_view *copy = &snapshot->copies[i];
        *copy = views[i];
        copy->values = pla_arena_array(memory, copy->rows, copy->stride * sizeof(float));
        if (!copy->values)
            return false;
    }
    return snapshot->copies != NULL;
}

static void copy_all(const pla_view *to, const pla_view *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        memcpy(to[i].values, from[i].values, to[i].rows * to[i].stride * sizeof(float));
}

void pla_snapshot_take(const pla_snapshot *snapshot) {
    copy_all(snapshot->copies, snapshot->originals, snapshot->count);
}

void pla_snapshot_restore(const pla_snapshot *snapshot) {
    copy_all(snapshot->originals, snapshot->copies, snapshot->count);
}
