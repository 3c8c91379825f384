/* Several rules on one network, side by side. */
#ifndef PLASTICA_COMPARE_H
#define PLASTICA_COMPARE_H

#include "base.h"

#endif
