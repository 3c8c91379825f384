/* Sparse codes as threads find them, and joined in the order of their rows. */
#ifndef PLA_SPARSE_COMPRESSED_H
#define PLA_SPARSE_COMPRESSED_H

#include "sparse/solver.h"

/* A growing list of non-zeros. A zeroed struct is empty. */
typedef struct {
    int32_t *atoms;
    float *values;
    size_t count, room;
} pla_entries;

bool pla_entries_reserve(pla_entries *entries, size_t room);
void pla_entries_free(pla_entries *entries);

typedef struct {
    int64_t *starts; /* while blocks come in, a row's end counts from the start of its block */
    struct pla_piece {
        const pla_entries *holder;
        size_t from, to, count;
    } * pieces; /* one for each block */
    size_t rows, room;
    pla_entries joined;
} pla_compressed;

/* These return false if memory ran out. */
bool pla_compressed_start(pla_compressed *codes, size_t rows);

/* Appends the codes of the block whose first row is `first` to a thread's `entries`. */
bool pla_compressed_add(pla_compressed *codes, pla_entries *entries, const pla_block *block,
                        size_t first);

/* Once all blocks are in: gives each its place in `whole`, which is `joined`, or the one list that
 * has them all. */
bool pla_compressed_place(pla_compressed *codes, pla_entries *whole);

/* Then each thread moves its own blocks there. */
void pla_compressed_join(pla_compressed *codes, const pla_entries *entries, pla_entries *whole);
void pla_compressed_free(pla_compressed *codes);

#endif
