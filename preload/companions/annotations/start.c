// Finds the host, which guest/start.c hands out.
#include "companions/annotations/open_tasks.h"

#include <dlfcn.h>

__attribute__((constructor)) static void find_host(void) {
    const struct host *found = dlsym(RTLD_DEFAULT, HOST_NAME);
    if (!found) dlerror();
    if (!found || found->version != WIRE_VERSION) return;
    host = found;
    host->set_task_lister(open_tasks_list);
}
