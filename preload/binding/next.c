#include "binding/next.h"

void *next_functions[NEXT_COUNT];
