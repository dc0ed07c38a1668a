// Prints how many of its unreachable objects the Boehm collector finalizes. Each has a mapping of its own.
#include <stdio.h>

void GC_init(void), GC_disable(void), GC_enable(void), GC_gcollect(void), *GC_malloc(size_t size);
void GC_register_finalizer(void *object, void (*finalize)(void *, void *), void *data, void *old,
                           void *old_data);
int GC_invoke_finalizers(void);

enum { OBJECTS = 20, SIZE = 4 << 20 };

static int finalized;

static void count(void *object, void *data) {
    (void)object, (void)data;
    finalized++;
}

int main(void) {
    GC_init();
    GC_disable();
    for (int index = 0; index < OBJECTS; index++)
        GC_register_finalizer(GC_malloc(SIZE), count, NULL, NULL, NULL);
    GC_enable();
    GC_gcollect();
    GC_invoke_finalizers();
    printf("%d\n", finalized);
}
