/* plastica settle --clamp: any model, with values for any of its layers from files. */
#ifndef CLI_CLAMP_H
#define CLI_CLAMP_H

#include "values.h"

/* `clamps` are "LAYER=FILE". Writes the layer `shown`, by default the output, to `path`, or if that
 * is NULL to standard output. */
pla_status clamp_and_settle(pla_settler *settler, const text_list *clamps, const char *shown,
                            const char *path, pla_error *error);

#endif
