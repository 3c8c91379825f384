#include "sparse/compressed.h"

#include <stdlib.h>
#include <string.h>

/* Keeps `*items` if it fails. */
static bool resize(void *items, size_t count, size_t size) {
    void *old, *grown;
    memcpy(&old, items, sizeof old);
    if ((double)count * (double)size > (double)PTRDIFF_MAX / 2 ||
        !(grown = realloc(old, count * size)))
        return false;
    memcpy(items, &grown, sizeof grown);
    return true;
}

bool pla_entries_reserve(pla_entries *entries, size_t room) {
    if (room <= entries->room)
        return true;
    room = room > 2 * entries->room ? room : 2 * entries->room;
    if (!resize(&entries->atoms, room, sizeof(int32_t)) ||
        !resize(&entries->values, room, sizeof(float)))
        return false;
    entries->room = room;
    return true;
}

void pla_entries_free(pla_entries *entries) {
    free(entries->atoms);
    free(entries->values);
}

static size_t blocks_of(size_t rows) {
    return (rows + PLA_BLOCK - 1) / PLA_BLOCK;
}

bool pla_compressed_start(pla_compressed *codes, size_t rows) {
    if (rows > codes->room) {
        if (!resize(&codes->starts, rows + 1, sizeof *codes->starts) ||
            !resize(&codes->pieces, blocks_of(rows), sizeof *codes->pieces))
            return false;
        codes->room = rows;
    }
    codes->rows = rows;
    codes->starts[0] = 0;
    return true;
}

bool pla_compressed_add(pla_compressed *codes, pla_entries *entries, const pla_block *block,
                        size_t first) {
    size_t from = entries->count, count = 0;
    for (int i = 0; i < block->count; i++)
        codes->starts[first + (size_t)i + 1] = (int64_t)(count += (size_t)block->signals[i].count);
    if (!pla_entries_reserve(entries, from + count + PLA_UNIT))
        return false;
    int32_t *atoms = entries->atoms + from;
    float *values = entries->values + from;
    for (const pla_signal *signal = block->signals; signal < block->signals + block->count;
         signal++) {
        int done = 0;
        do { /* in whole units, as a copy of any other length is a mispredicted branch */
            memcpy(atoms + done, signal->atoms + done, PLA_UNIT * sizeof *atoms);
            memcpy(values + done, signal->values + done, PLA_UNIT * sizeof *values);
        } while ((done += PLA_UNIT) < signal->count);
        atoms += signal->count;
        values += signal->count;
    }
    entries->count += count;
    codes->pieces[first / PLA_BLOCK] = (struct pla_piece){entries, from, 0, count};
    return true;
}

bool pla_compressed_place(pla_compressed *codes, pla_entries *whole) {
    size_t count = 0;
    for (size_t block = 0; block < blocks_of(codes->rows); block++) {
        codes->pieces[block].to = count;
        count += codes->pieces[block].count;
    }
    return pla_entries_reserve(whole, count + 1);
}

void pla_compressed_join(pla_compressed *codes, const pla_entries *entries, pla_entries *whole) {
    for (size_t first = 0; first < codes->rows; first += PLA_BLOCK) {
        const struct pla_piece *piece = &codes->pieces[first / PLA_BLOCK];
        if (piece->holder != entries)
            continue;
        for (size_t row = first; row < first + PLA_BLOCK && row < codes->rows; row++)
            codes->starts[row + 1] += (int64_t)piece->to;
        if (whole == entries)
            continue;
        memcpy(whole->atoms + piece->to, entries->atoms + piece->from,
               piece->count * sizeof(int32_t));
        memcpy(whole->values + piece->to, entries->values + piece->from,
               piece->count * sizeof(float));
    }
}

void pla_compressed_free(pla_compressed *codes) {
    free(codes->starts);
    free(codes->pieces);
    pla_entries_free(&codes->joined);
}
