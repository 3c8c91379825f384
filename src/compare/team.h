/* Making a comparison's runs, several at once. */
#ifndef PLA_COMPARE_TEAM_H
#define PLA_COMPARE_TEAM_H

#include "compare/run.h"

size_t pla_count_runs(const pla_comparison *comparison);

/* Takes `runs_at_once` threads, while the caller's only calls `callback`. */
pla_status pla_make_runs(pla_comparison *comparison, pla_contest *contest,
                         pla_compare_callback *callback, void *context, pla_error *error);

#endif
