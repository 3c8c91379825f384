/* Sparse codes: dictionaries, their solvers, and learning them. */
#ifndef PLASTICA_SPARSE_H
#define PLASTICA_SPARSE_H

#include "base.h"

#endif
