// Has each of node's V8 isolates report its code through V8's public API. No V8 flag is set: flags write
// files, and V8 rejects cached code that was made under others.
#include "common/bare/bytes.h"
#include "runtimes/node/guest/arch/prologue.h"
#include "runtimes/node/guest/bytecode_sizes.h"
#include "runtimes/node/guest/lines.h"
#include "runtimes/node/guest/sampler.h"

#include <errno.h>
#include <link.h>

enum { OLDEST_V8 = 10, NEWEST_V8 = 14 }; // Of Node.js 18 and 26.

// v8::JitCodeEvent and its constants, in v8-callbacks.h.
enum { CODE_ADDED = 0, CODE_MOVED = 1, BYTE_CODE = 0, ENUMERATE_EXISTING = 1 };

struct code_event {
    int type, code_type;
    const uint8_t *start;
    size_t size;
    const heap_object *function; // A handle, which the API calls a script; or NULL.
    void *user_data, *wasm_source;
    union {
        const char *name;
        const uint8_t *new_start;
    };
    size_t name_size;
};

// Set while the process has one thread.
static struct {
    void *(*current_isolate)(void);
    void (*set_code_handler)(void *isolate, int options, void (*handler)(const struct code_event *));
    void (*get_builtins)(void *isolate, uintptr_t *start, size_t *size);
    uintptr_t (*copy_of_builtins)(void *isolate); // Not public API, so it may be NULL.
    uint64_t process_id;                          // Zero without a supported node.
} v8;

// Node gives each isolate a thread of its own.
static _Thread_local bool has_handler;

// V8 copies its builtins to be near an isolate's code. It runs both, and reports only the originals.
static _Thread_local struct {
    struct range originals; // Empty where there is no copy.
    uintptr_t copy;
} builtins;

// Not in the child of a fork, where a thread that is gone may have held the batch.
static bool is_active(void) { return v8.process_id && v8.process_id == node_host->process_id(); }

// Its name is "JS:+function", or "JS:o+function".
static bool is_from_maglev(const struct code_event *event) {
    size_t sign = 0;
    while (sign < event->name_size && event->name[sign++] != ':') continue;
    sign += sign < event->name_size && event->name[sign] == 'o';
    return sign < event->name_size && event->name[sign] == '+';
}

static void add_new(struct wire_node_report *report, const struct code_event *event) {
    report->tail_size =
        event->name_size < WIRE_NODE_MAX_TAIL ? (uint16_t)event->name_size : WIRE_NODE_MAX_TAIL;
    if (event->code_type != BYTE_CODE) report->prologue = prologue_offset(event->start, event->size);
    if (event->function) node_lines_add(report, *event->function, is_from_maglev(event));
    node_batch_add(report, event->name);
    if (!range_holds(builtins.originals, report->start)) return;
    report->start += builtins.copy - builtins.originals.start;
    node_batch_add(report, event->name);
}

static void on_code_event(const struct code_event *event) {
    if ((event->type != CODE_ADDED && event->type != CODE_MOVED) || !is_active()) return;
    struct wire_node_report report = {.start = (uintptr_t)event->start,
                                      .size = (uint32_t)event->size,
                                      .subject = event->code_type == BYTE_CODE ? WIRE_NODE_BYTECODE
                                                                               : WIRE_NODE_MACHINE_CODE};
    node_batch_hold();
    if (event->type == CODE_ADDED) {
        add_new(&report, event);
    } else {
        report.moved_from = report.start;
        report.start = (uintptr_t)event->new_start;
        node_batch_add(&report, NULL);
    }
    node_batch_release();
}

static void set_handler(void *isolate) {
    uintptr_t start;
    size_t size;
    v8.get_builtins(isolate, &start, &size);
    builtins.copy = v8.copy_of_builtins ? v8.copy_of_builtins(isolate) : start;
    if (builtins.copy != start) builtins.originals = (struct range){start, start + size};
    bytecode_sizes_find(isolate);
    v8.set_code_handler(isolate, ENUMERATE_EXISTING, on_code_event);
    has_handler = true;
}

// The constructor of node::Environment asks for the program's path. That is the one call into libc that the
// main thread and each worker make with their isolate ready, outside V8, and before any script.
static void after_readlink(const char *path) {
    if (!is_active() || has_handler || !text_equal(path, "/proc/self/exe") || !node_host->is_sampled())
        return;
    int saved_errno = errno;
    void *isolate = v8.current_isolate();
    if (isolate) set_handler(isolate);
    errno = saved_errno;
}

struct version {
    int major, minor;
    bool is_nodes;
};

static int take_number(const char **text) {
    int number = 0;
    for (; **text >= '0' && **text <= '9' && number < 1000; ++*text) number = number * 10 + **text - '0';
    *text += **text == '.';
    return number;
}

// Such as "11.3.244.8-node.38". Electron's ends otherwise.
static struct version parse_version(const char *text) {
    struct version version = {.major = take_number(&text)};
    version.minor = take_number(&text);
    while (*text && *text != '-') text++;
    version.is_nodes = text_after(text, "-node.");
    return version;
}

static bool start(const struct dl_phdr_info *module, struct version version) {
    const int *slot = node_host->find_export(module, "v8dbg_off_fp_bytecode_array");
    const int *header = node_host->find_export(module, "v8dbg_class_BytecodeArray__data__uintptr_t");
    const int *offset_slot = node_host->find_export(module, "v8dbg_off_fp_bytecode_offset");
    const int *offset_register = node_host->find_export(module, "v8dbg_InterpreterBytecodeOffsetRegister");
    v8.current_isolate = node_host->find_export(module, "_ZN2v87Isolate13TryGetCurrentEv");
    v8.set_code_handler = node_host->find_export(
        module, "_ZN2v87Isolate22SetJitCodeEventHandlerENS_19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE");
    v8.get_builtins = node_host->find_export(module, "_ZN2v87Isolate20GetEmbeddedCodeRangeEPPKvPm");
    v8.copy_of_builtins = node_host->find_export(module, "_ZNK2v88internal7Isolate18embedded_blob_codeEv");
    if (!slot || !header || !v8.current_isolate || !v8.set_code_handler || !v8.get_builtins) return false;
    struct wire_node_layout layout = {*slot, *header, offset_slot ? *offset_slot : 0,
                                      offset_register ? (uint32_t)*offset_register : UINT32_MAX};
    node_send(WIRE_NODE_LAYOUT, &layout, sizeof layout);
    heap_learn_layout(module, version.major, version.minor);
    bytecode_sizes_note_module(module);
    v8.process_id = node_host->process_id();
    node_host->set_sampler(RUNTIME_node, node_sample);
    // That sampler is not asked while another runtime describes the thread, as in an addon that runs Python.
    static const struct host_subscriber subscriber = {.after_tick = node_batch_send};
    node_host->subscribe(&subscriber);
    return true;
}

static void on_module(const struct dl_phdr_info *module) {
    static unsigned long long modules_at_start;
    if (!modules_at_start) modules_at_start = module->dlpi_adds;
    const char *(*version)(void) = node_host->find_export(module, NODE_V8_VERSION);
    if (!version || v8.process_id) return;
    // One that came by dlopen can be unloaded again.
    bool stays = module->dlpi_adds == modules_at_start;
    struct version parsed = parse_version(version());
    bool is_known = parsed.is_nodes && parsed.major >= OLDEST_V8 && parsed.major <= NEWEST_V8;
    if (!stays || !is_known || !start(module, parsed)) node_send(WIRE_NODE_UNSUPPORTED, NULL, 0);
}

void node_guest_start(const struct host *host) {
    static const struct host_subscriber subscriber = {.on_module = on_module,
                                                      .after_readlink = after_readlink};
    node_host = host;
    host->subscribe(&subscriber);
}
