#include "companions/waits/forward.h"

void *forward_functions[FORWARD_COUNT];
