/* Probes: what a rule does to each layer. */
#ifndef PLASTICA_PROBES_H
#define PLASTICA_PROBES_H

#include "base.h"

#endif
