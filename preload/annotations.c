#include "annotations.h"

#include "companion.h"
#include "handler/pool.h"
#include "handler/sample.h"
#include "thread_life.h"
#include "waits.h"

#include <errno.h>
#include <sys/mman.h>

#define LIBRARY_NAME "libtickprof-annotations.so"
#define API_NAME "tickprof_api_1"
#define ITT_GROUPS "control,thread,mark,structure,counter,frame"

static int own_tid(void) { return thread.tid; }
static void name_thread(const char *name) { thread_life_send_name(thread.tid, name, WIRE_MAX_THREAD_NAME); }
static uint64_t process_id(void) { return self.ticket.process_id; }

static void *thread_data(bool may_create) {
    if (thread.tasks || !may_create || !thread_life_watch_end()) return (void *)thread.tasks;
    long made = SYS(mmap, NULL, ANNOTATION_THREAD_DATA_SIZE, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const void *none = NULL; // A signal handler may get there first.
    if (made >= 0 && !__atomic_compare_exchange_n(&thread.tasks, &none, (void *)made, false, __ATOMIC_SEQ_CST,
                                                  __ATOMIC_SEQ_CST))
        SYS(munmap, made, ANNOTATION_THREAD_DATA_SIZE);
    return (void *)thread.tasks;
}

static const struct annotation_host host = {
    WIRE_VERSION, pool_enter,  pool_leave,   pool_claim,  pool_claim_detail,
    pool_publish, pool_now_ns, own_tid,      name_thread, sample_set_task_lister,
    process_id,   thread_data, waits_for_itt};

static bool are_wanted(void) { return self.verdict == WIRE_SAMPLED && pool_is_collecting(); }

static const void *give_host(void) { return &host; }

static void *give_api(void) {
    int saved_errno = errno;
    void *api = companion_load(LIBRARY_NAME, API_NAME);
    errno = saved_errno;
    return api;
}

void *annotations_answer_dlsym(const char *name) {
    if (!text_after(name, "tickprof_") || !are_wanted()) return NULL;
    if (text_equal(name, ANNOTATION_HOST_NAME)) return (void *)give_host;
    return text_equal(name, API_NAME) ? (void *)give_api : NULL;
}

// Threads that race here write the same bytes.
const char *annotations_answer_getenv(const char *name) {
    static struct companion_path path;
    const char *rest = text_after(name, "INTEL_");
    if (!rest || !self.settings.supports_itt || !are_wanted()) return NULL;
    bool wants_library = text_equal(rest, "LIBITTNOTIFY64") || text_equal(rest, "JIT_PROFILER64");
    struct companion_path found;
    if ((!wants_library && !text_equal(rest, "ITTNOTIFY_GROUPS")) || !companion_find(LIBRARY_NAME, &found))
        return NULL;
    text_append(path.text, found.text);
    return wants_library ? path.text : waits_for_itt() ? ITT_GROUPS ",sync,fsync" : ITT_GROUPS;
}
