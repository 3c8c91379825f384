/* Learned encoders: sparse codes at a fixed cost. */
#ifndef PLASTICA_ENCODER_H
#define PLASTICA_ENCODER_H

#include "base.h"

#endif
