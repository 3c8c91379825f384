/* A file that is written piece by piece, and takes its place only once it is whole. */
#ifndef PLA_BASE_DRAFT_H
#define PLA_BASE_DRAFT_H

#include "plastica.h"

/* A zeroed struct is a closed draft. */
typedef struct {
    FILE *file;
    char *path;          /* as it was given */
    char *target, *name; /* the file to replace, and the draft; NULL for a device or a pipe */
} pla_draft;

/* A device or a pipe is written to directly, and NULL is standard output. Close the draft even if
 * this fails. */
PLA_API pla_status pla_draft_open(pla_draft *draft, const char *path, pla_error *error);

/* Reports the failure of a write to `draft->file`, by errno. */
PLA_API pla_status pla_draft_failed(const pla_draft *draft, pla_error *error);

/* Brings all to the disk, and closes `draft->file`. */
PLA_API pla_status pla_draft_finish(pla_draft *draft, pla_error *error);

/* Puts the draft in its place, after finishing it if need be. */
PLA_API pla_status pla_draft_commit(pla_draft *draft, pla_error *error);

/* Deletes a draft that was not committed. */
PLA_API void pla_draft_close(pla_draft *draft);

#endif
