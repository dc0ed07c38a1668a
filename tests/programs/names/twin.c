// Has a static function of the same name as twins.c.
#include "burn.h"

static NOINLINE void parse(void) { BURN(60); }

void (*const other_parse)(void) = parse;
