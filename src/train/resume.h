/* Going on from a model's checkpoint. */
#ifndef PLA_TRAIN_RESUME_H
#define PLA_TRAIN_RESUME_H

#include "train/trainer.h"

/* Gives a new trainer all of the checkpoint that fits it (see `resume` in pla_train_options). */
pla_status pla_trainer_resume(pla_trainer *trainer, pla_error *error);

#endif
