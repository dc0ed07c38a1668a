// client SCENARIO [PLUGIN]: uses Intel's own ITT library. With -DPLUGIN it is a library with a second copy.
#include "burn.h"

#include <dlfcn.h>
#include <ittnotify.h>
#include <jitprofiling.h>
#include <legacy/ittnotify.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

static __itt_domain *domain;

#define NAME(text) __itt_string_handle_create(text)

NOINLINE static void work(long ms) { BURN(ms); }

static void task(const char *name, long ms) {
    __itt_task_begin(domain, __itt_null, __itt_null, NAME(name));
    work(ms);
    __itt_task_end(domain);
}

#ifdef PLUGIN
void run_plugin(void) {
    domain = __itt_domain_create("app");
    task("inner", 50);
}
#else
NOINLINE static void hidden(long ms) { BURN(ms); }

static __itt_id request = {1, 2, 3};

static void *finish_request(void *unused) {
    __itt_thread_set_name("a thread with a long name");
    work(50);
    __itt_task_end_overlapped(domain, request);
    return unused;
}

static void tasks(const char *plugin) {
    __itt_task_begin(domain, __itt_null, __itt_null, NAME("outer"));
    work(100);
    task("inner", 100);
    __itt_task_end(domain);
    ((void (*)(void))dlsym(dlopen(plugin, RTLD_NOW), "run_plugin"))();

    pthread_t thread;
    __itt_task_begin_overlapped(domain, request, __itt_null, NAME("request"));
    work(100);
    CHECK(pthread_create(&thread, NULL, finish_request, NULL) == 0 && pthread_join(thread, NULL) == 0);

    __itt_domain *frames = __itt_domain_create("render");
    for (int frame = 1; frame <= 20; frame++) {
        __itt_frame_begin_v3(frames, NULL);
        work(frame == 20 ? 100 : 5);
        __itt_frame_end_v3(frames, NULL);
    }
    __itt_event event = __itt_event_create("load and more", 4);
    __itt_event_start(event);
    __itt_event_end(event);
    __itt_marker(domain, __itt_null, NAME("ready"), __itt_scope_global);
}

static void counters(__itt_counter early) {
    __itt_counter level = __itt_counter_create_typed("level", "app", __itt_metadata_double);
    __itt_counter_set_value(level, &(double){-2.5});
    __itt_counter_inc_delta(early, 10);
    __itt_counter_dec(early);
    __itt_counter_inc_delta_v3(domain, NAME("bytes"), 4096);
}

static void nonsense(void) {
    __itt_task_end(domain);
    __itt_task_end_overlapped(domain, __itt_null);
    __itt_frame_end_v3(domain, NULL);
    __itt_frame_submit_v3(domain, NULL, __itt_timestamp_none, 0);
    __itt_region_end(domain, __itt_null);
    __itt_event_end(99);
    __itt_event_start(-1);
    __itt_thread_set_name(NULL);
    __itt_counter_inc(NULL);
    __itt_counter_set_value(__itt_counter_create("empty", NULL), NULL);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a collector is there, and gives a domain.
    __itt_task_begin(__itt_domain_create(NULL), __itt_null, __itt_null, NAME(NULL));
    __itt_suppress_push(__itt_suppress_all_errors);
    __itt_suppress_pop();
    __itt_sync_acquired(&request);
    __itt_task_begin(domain, __itt_null, __itt_null, NULL);
    __itt_task_end(domain);
    __itt_task_begin(domain, __itt_null, __itt_null, NAME("never ends"));
    work(100);
}

// The ids and the domains differ only in their lowest bits, as the kinds do.
static void kinds(void) {
    __itt_frame_begin_v3(domain, NULL);
    for (int index = 0; index < 16; index++) {
        __itt_id id = {index, 0, 0};
        __itt_task_begin_overlapped(domain, id, __itt_null, NAME("job"));
        __itt_task_end_overlapped(domain, id);
        __itt_domain *other = __itt_domain_create((char[]){(char)('a' + index), '\0'});
        __itt_marker(other, __itt_null, NAME("same"), __itt_scope_global);
        __itt_task_begin(other, __itt_null, __itt_null, NAME("same"));
        __itt_task_end(other);
    }
    usleep(50000);
    __itt_frame_end_v3(domain, NULL);
}

static void control(void) {
    __itt_pause();
    hidden(150);
    __itt_resume();
    work(150);
    __itt_detach();
    __itt_resume();
    hidden(150);
}

static void jit(void) {
    // push rbp; mov rbp, rsp; again: dec rdi; jnz again; pop rbp; ret
    static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
    void *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && iJIT_IsProfilingActive() == iJIT_SAMPLING_ON);
    memcpy(memory, code, sizeof code);
    LineNumberInfo lines[] = {{4, 10}, {9, 11}, {11, 12}};
    iJIT_Method_Load method = {iJIT_GetNewMethodID(), "count_down", memory, sizeof code, 3, lines, 0, NULL,
                               "script.txt"};
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &method);
    void (*count_down)(long) = (void (*)(long))memory;
    FOR_CPU_MS(200) count_down(1000000);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_SHUTDOWN, NULL);
}

int main(int argc, char **argv) {
    CHECK(argc >= 2);
    domain = __itt_domain_create("app");
    __itt_counter early = __itt_counter_create("early", "app");
    if (strcmp(argv[1], "tasks") == 0) tasks(argv[2]), counters(early);
    if (strcmp(argv[1], "nonsense") == 0) nonsense();
    if (strcmp(argv[1], "kinds") == 0) kinds();
    if (strcmp(argv[1], "control") == 0) control();
    if (strcmp(argv[1], "jit") == 0) jit();
    return 0;
}
#endif
