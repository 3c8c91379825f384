/* The readers that pla_data_read chooses among. */
#ifndef PLA_FORMATS_FORMATS_H
#define PLA_FORMATS_FORMATS_H

#include "formats/stream.h"

#define PLA_NPY_MAGIC "\x93NUMPY"

pla_status pla_read_idx(const char *folder, const pla_read_options *options, pla_data **data,
                        pla_error *error);
pla_status pla_read_npy(pla_stream *stream, const pla_read_options *options, pla_data **data,
                        pla_error *error);
pla_status pla_read_table(pla_stream *stream, const pla_read_options *options, pla_data **data,
                          pla_error *error);

#endif
