// Has a static function of the same name as twins.c.
#include "burn.h"

static NOINLINE void parse(void) { BURN(40); }

void (*const other_parse)(void) = parse;
