// Pairs of identical functions, of which only the second is called, and one function with a plain alias.
#include "burn.h"

#define KEPT __attribute__((noinline))

KEPT void decode_audio(void) { BURN(60); }
KEPT void hash_password(void) { BURN(60); }
static KEPT void local_unused(void) { BURN(61); }
static KEPT void local_used(void) { BURN(61); }

#ifdef MANY
#define ONE(name)                                                                                            \
    KEPT void name(void) { BURN(62); }
#define FIVE(name) ONE(name##0) ONE(name##1) ONE(name##2) ONE(name##3) ONE(name##4)
#define TWENTY(name) FIVE(name##0) FIVE(name##1) FIVE(name##2) FIVE(name##3)
TWENTY(many_)
#endif

KEPT void __lib_work(void) { BURN(63); }
void work(void) __attribute__((weak, alias("__lib_work")));

int main(int count, char **arguments) {
    (void)arguments;
    if (count > 1) {
        decode_audio();
        local_unused();
        return 1;
    }
    hash_password();
    local_used();
    work();
#ifdef MANY
    many_34();
#endif
    return 0;
}
