// Settles the accounts, as often as wanted. The periods' CPU times add up to that of the whole run.
#ifndef TICKPROF_MODEL_PERIODS_H
#define TICKPROF_MODEL_PERIODS_H

#include "model/model.h"

// Ends a period at `now_ns`, while the processes run on. The observer first gets the period's last labels.
struct period periods_settle(struct model *model);

// Ends the last period, and with it every process.
struct period periods_settle_last(struct model *model, bool main_runs_on);

#endif
