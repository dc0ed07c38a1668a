// Has a static function of the same name as twin.c.
#include "burn.h"

extern void (*const other_parse)(void);

static NOINLINE void parse(void) { BURN(180); }

int main(void) {
    parse();
    other_parse();
    return 0;
}
