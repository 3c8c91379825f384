#include "formats/dialect.h"

#include <string.h>

#include "base/spelling.h"
#include "base/status.h"
#include "formats/records.h"

#define DELIMITERS "\t;|,"

typedef struct {
    size_t widths[PLA_SAMPLE_RECORDS], count;
    size_t points, commas; /* cells that are surely decimals with this mark */
    size_t filled;         /* records whose last cell is not empty */
} sample;

/* 1,234 may be a thousand and more; 0,234 and 1,23 and 1234,567 cannot. */
static bool is_surely_decimal(const char *cell, char mark) {
    const char *digits = cell + strspn(cell, "+-"), *found = strchr(digits, mark);
    if (!found || !pla_parse_number(cell, mark, &(double){0}))
        return false;
    return found == digits || found - digits > 3 || *digits == '0' || strlen(found + 1) != 3;
}

static pla_status note_record(const pla_record *record, void *context) {
    sample *seen = context;
    seen->widths[seen->count++] = record->count;
    seen->filled += *pla_record_cell(record, record->count - 1) != '\0';
    for (size_t i = 0; i < record->count; i++) {
        seen->points += is_surely_decimal(pla_record_cell(record, i), '.');
        seen->commas += is_surely_decimal(pla_record_cell(record, i), ',');
    }
    return seen->count < PLA_SAMPLE_RECORDS ? PLA_OK : PLA_STOPPED;
}

static size_t records_of_width(const sample *seen, size_t width) {
    size_t count = 0;
    for (size_t i = 0; i < seen->count; i++)
        count += seen->widths[i] == width;
    return count;
}

/* The delimiter is the one that cuts the most records into the same number of cells. The comma
 * loses a tie, since it may be a decimal mark. */
pla_status pla_find_dialect(pla_stream *stream, pla_dialect *dialect, pla_error *error) {
    *dialect = (pla_dialect){',', '.', .width = 1};
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        sample seen = {0};
        /* Malformed text only ends the sample: it may be well formed under another delimiter. */
        if (pla_scan_records(stream, *delimiter, true, note_record, &seen, NULL) ==
            PLA_ERROR_MEMORY)
            return PLA_OUT_OF_MEMORY(error);
        for (size_t i = 0; i < seen.count; i++) {
            size_t agreeing = records_of_width(&seen, seen.widths[i]);
            if (seen.widths[i] > 1 && agreeing > dialect->agreeing) {
                *dialect = (pla_dialect){*delimiter, seen.commas > seen.points ? ',' : '.',
                                         seen.widths[i], agreeing, 2 * seen.filled > seen.count};
            }
        }
    }
    return PLA_OK;
}

/* ---- Prose ---- */

/* Blind to quotes, so that a table with a stray one is still seen to be a table. */
static sample cut_lines(const pla_stream *stream, char delimiter) {
    sample seen = {0};
    for (size_t i = 0, width = 0; i <= stream->size && seen.count < PLA_SAMPLE_RECORDS; i++) {
        if (i < stream->size && stream->buffer[i] != '\n' && stream->buffer[i] != '\r') {
            width += (width == 0) + (stream->buffer[i] == delimiter);
        } else if (width > 0) {
            seen.widths[seen.count++] = width;
            width = 0;
        }
    }
    return seen;
}

static bool is_mostly_letters(const pla_stream *stream) {
    size_t letters = 0, digits = 0;
    for (size_t i = 0; i < stream->size; i++) {
        unsigned char byte = (unsigned char)stream->buffer[i];
        letters += byte >= 'A';
        digits += byte >= '0' && byte <= '9';
    }
    return letters > digits && !memchr(stream->buffer, '\0', stream->size);
}

bool pla_is_prose(const pla_stream *stream, pla_dialect dialect) {
    size_t agreeing = dialect.agreeing, lines = 0;
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        sample seen = cut_lines(stream, *delimiter);
        lines = seen.count;
        for (size_t i = 0; i < lines; i++)
            if (seen.widths[i] > 1 && records_of_width(&seen, seen.widths[i]) > agreeing)
                agreeing = records_of_width(&seen, seen.widths[i]);
    }
    return (lines == 1 || 3 * agreeing < 2 * lines) && is_mostly_letters(stream);
}
