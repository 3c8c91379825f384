/* Files of pictures, sounds and signals: link with libplastica-formats. */
#ifndef PLASTICA_SIGNAL_FILES_H
#define PLASTICA_SIGNAL_FILES_H

#include "base.h"

#endif
