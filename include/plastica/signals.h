/* Pictures, sounds and long series as patches and frames, and denoising. */
#ifndef PLASTICA_SIGNALS_H
#define PLASTICA_SIGNALS_H

#include "base.h"

#endif
