// getenv, through which ITT asks for a collector.
#include "annotations.h"
#include "hooks/hooks.h"

#include <stdlib.h>

HOOK char *getenv(const char *name) {
    const char *answer = annotations_answer_getenv(name);
    return answer ? (char *)answer : NEXT(getenv)(name);
}
