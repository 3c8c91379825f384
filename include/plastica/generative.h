/* Predictive coding in any direction. */
#ifndef PLASTICA_GENERATIVE_H
#define PLASTICA_GENERATIVE_H

#include "base.h"

#endif
