// Forks, and at last exits, while a thread holds the lock of dl_iterate_phdr.
// expect: walking_work child_work
#include "burn.h"
#include <dlfcn.h>
#include <link.h>
#include <semaphore.h>

WORK(child_work)

static sem_t holding;

NOINLINE int walking_work(struct dl_phdr_info *module, size_t size, void *stays) {
    (void)module, (void)size;
    SPIN(20000);
    if (stays) {
        sem_post(&holding);
        pause();
    }
    return 0;
}

static void *hold(void *stays) {
    dl_iterate_phdr(walking_work, stays);
    return NULL;
}

static void *look_up(void *unused) {
#ifdef STATIC
    CHECK(!dlsym(dlopen(NULL, RTLD_NOW), "puts"));
#else
    CHECK(dlsym(dlopen(NULL, RTLD_NOW), "puts"));
#endif
    return child_work(unused);
}

int main(void) {
    for (long long end = thread_cpu_us() + 60000; thread_cpu_us() < end;)
        for (int walk = 0; walk < 20; walk++) hold(NULL);
    CHECK(sem_init(&holding, 0, 0) == 0 && dlopen(NULL, RTLD_NOW));
    start_thread(hold, &holding);
    CHECK(sem_wait(&holding) == 0 && in_child(look_up) == 0);
    say("ok");
}
