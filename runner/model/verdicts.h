// Why a program was not sampled.
#ifndef TICKPROF_MODEL_VERDICTS_H
#define TICKPROF_MODEL_VERDICTS_H

#include "wire/records.h"

// As words that follow "it". NULL for WIRE_SAMPLED.
const char *verdict_text(enum wire_verdict verdict);

// What would let a program be sampled, for a reason that starts with such a text. Both may be NULL.
const char *verdict_way_out(const char *reason);

#endif
