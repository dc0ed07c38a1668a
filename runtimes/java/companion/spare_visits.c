#include "runtimes/java/companion/spare_visits.h"

#include "common/bare/sys.h"
#include "runtimes/java/companion/sampler.h"

#include <sys/mman.h>

enum { COUNT = 128 };

static struct visit *visits; // Each that is used touches one page.
static _Atomic bool are_taken[COUNT];

bool spare_visits_start(void) {
    long memory = SYS(mmap, NULL, COUNT * sizeof *visits, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory >= 0) visits = (struct visit *)memory;
    return visits;
}

struct visit *spare_visits_take(const struct target_memory *memory) {
    for (size_t index = 0; index < COUNT; index++) {
        if (are_taken[index] || atomic_exchange(&are_taken[index], true)) continue;
        sampler_begin_visit(&visits[index], memory);
        return &visits[index];
    }
    return NULL;
}

void spare_visits_give_back(const struct visit *visit) { are_taken[visit - visits] = false; }
