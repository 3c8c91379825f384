/* A step is written for one shape of its inputs. Sequences of another length need another step. */
#ifndef PLA_TRAIN_RESHAPE_H
#define PLA_TRAIN_RESHAPE_H

#include "train/trainer.h"

/* Writes the trainer's step for inputs of that shape. If it had one, the new step takes over its
 * lasting tensors, in the same memory; after a failure it keeps the old. */
pla_status pla_write_step_for(pla_trainer *trainer, pla_shape shape, pla_brief brief,
                              pla_error *error);

/* Writes a further step for inputs of that shape, over the lasting tensors of the trainer's own.
 * `step` starts as zeros, and is to be freed in any case. */
pla_status pla_write_sharing_step(const pla_trainer *trainer, pla_shape shape, pla_step *step,
                                  pla_error *error);

#endif
