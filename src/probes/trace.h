/* One step, written out number by number. */
#ifndef PLA_PROBES_TRACE_H
#define PLA_PROBES_TRACE_H

#include "probes/rehearsal.h"

/* `rate` is that of the sample's scalars. `*text` is to be freed. */
pla_status pla_trace(const pla_step *step, const pla_sample *sample, double rate, char **text,
                     pla_error *error);

#endif
