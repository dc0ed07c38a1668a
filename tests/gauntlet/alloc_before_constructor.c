// A library that runs before any preload's constructor allocates, and remembers where malloc and free are.
// The executable's earliest function allocates too. main frees and moves what they got.
// build: -L. -l:alloc_before_constructor.1.so -Wl,-rpath,'$ORIGIN'
// plugins: 1
// plugin-build: -Wl,-z,initfirst
// expect: main_work
// not-as: static musl - only glibc's loader has these ways to run early
#include "burn.h"

#include "allocators.h"

#ifdef PLUGIN
char *first_block;
void (*volatile remembered_free)(void *);
void *(*volatile remembered_malloc)(size_t);

__attribute__((constructor)) static void library_start(void) {
    first_block = opaque(strdup("first"));
    remembered_free = free, remembered_malloc = malloc;
    churn(50);
}
#else
extern char *first_block;
extern void (*volatile remembered_free)(void *);
extern void *(*volatile remembered_malloc)(size_t);

WORK(main_work)

static void *early_block;

static void before_constructors(void) { early_block = opaque(malloc(1 << 22)); }
static __attribute__((used, section(".preinit_array"))) void (*const earliest)(void) = before_constructors;

int main(void) {
    CHECK(early_block && strcmp(first_block = realloc(first_block, 1 << 22), "first") == 0);
    free(early_block);
    remembered_free(first_block);
    free(remembered_malloc(1 << 22));
    CHECK(remembered_free == free && remembered_malloc == malloc);
    main_work(NULL);
    say("ok");
}
#endif
