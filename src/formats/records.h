/* Delimited text, cut into records by libcsv. Cells are trimmed, and blank records skipped. */
#ifndef PLA_FORMATS_RECORDS_H
#define PLA_FORMATS_RECORDS_H

#include "formats/stream.h"

typedef struct {
    const char *text;
    const size_t *starts; /* [count]: where each cell lies in `text` */
    size_t count;
    size_t line; /* on which it starts, from 1 */
} pla_record;

static inline const char *pla_record_cell(const pla_record *record, size_t index) {
    return record->text + record->starts[index];
}

/* Any status but PLA_OK ends the scan. */
typedef pla_status pla_record_visitor(const pla_record *record, void *context);

/* Visits the records of a stream that was just opened. With `peek`, only those that are already in
 * its buffer, so that it can be scanned again. */
pla_status pla_scan_records(pla_stream *stream, char delimiter, bool peek,
                            pla_record_visitor *visit, void *context, pla_error *error);

#endif
