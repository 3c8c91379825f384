/* The file of `train --probes`. */
#ifndef CLI_READINGS_H
#define CLI_READINGS_H

#include <plastica.h>

/* Writes the trainer's readings as CSV, one in a row. */
pla_status readings_write(pla_trainer *trainer, const char *path, pla_error *error);

#endif
