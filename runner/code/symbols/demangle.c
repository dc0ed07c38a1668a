#include "code/symbols/demangle.h"

#include "base/map.h"
#include "base/memory.h"

#include <inttypes.h>
#include <libiberty/demangle.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_USUAL_BYTES = DEMANGLE_RECURSION_LIMIT / 2, // libiberty's own bound on a mangled name.
    MAX_MANGLED_BYTES = 256 << 10,
    MAX_KEPT_BYTES = 64 << 10,
    MAX_PRINTED_BYTES = 8 << 20,
    DEPTH_OF_HUGE_NAMES = 2,
    BASE_STACK_BYTES = 4 << 20,
    STACK_BYTES_PER_LETTER = 1024,
    MAX_STACK_BYTES = 512 << 20,
};

struct demangling {
    const char *name;
    int options, kept_depth, depth;
    size_t printed, kept;
    bool is_done, is_too_long, has_hash;
    struct memory_stream text;
    jmp_buf give_up; // These demanglers hold nothing but stack.
};

static void keep(struct demangling *work, char letter) {
    fputc(letter, work->text.file);
    work->kept++;
}

static void take_text(const char *text, size_t size, void *context) {
    struct demangling *work = context;
    for (const char *next = text; next < text + size; next++) {
        if (*next == '>' && work->depth) work->depth--;
        if (work->depth <= work->kept_depth) keep(work, *next);
        if (*next != '<' || work->depth++ != work->kept_depth) continue;
        fputs("...", work->text.file);
        if (!work->has_hash)
            fprintf(work->text.file, "%08" PRIx32, (uint32_t)map_key_of_string(0, work->name).first);
        work->has_hash = true;
    }
    work->printed += size;
    work->is_too_long = work->kept > MAX_KEPT_BYTES || work->printed > MAX_PRINTED_BYTES;
    if (work->is_too_long) longjmp(work->give_up, 1);
}

typedef int demangler(const char *name, int options, demangle_callbackref callback, void *context);

static void run(struct demangling *work, demangler *function) {
    if (setjmp(work->give_up) == 0) work->is_done = function(work->name, work->options, take_text, work);
}

static char *demangle_with(demangler *function, const char *name, int options) {
    struct demangling work = {.is_too_long = true};
    const int depths[] = {INT_MAX, DEPTH_OF_HUGE_NAMES};
    for (size_t index = 0; index < COUNT_OF(depths) && work.is_too_long; index++) {
        work = (struct demangling){.name = name, .options = options, .kept_depth = depths[index]};
        memory_stream_open(&work.text);
        run(&work, function);
        char *text = memory_stream_close(&work.text);
        if (work.is_done) return text;
        free(text);
    }
    return NULL;
}

static void *demangle_without_limit(void *name) {
    return demangle_with(cplus_demangle_v3_callback, name, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
}

// Besides its tree and its recursion, the demangler keeps a table of templates by references there. It may
// count each twice, and an entry is two pointers.
static size_t stack_bytes_for(const char *name) {
    size_t templates = 0, references = 0, length = 0;
    for (; name[length]; length++) {
        templates += name[length] == 'I';
        references += name[length] == 'R' || name[length] == 'O';
    }
    return BASE_STACK_BYTES + length * STACK_BYTES_PER_LETTER +
           2 * templates * 2 * references * 2 * sizeof(void *);
}

static char *demangle_on_own_stack(const char *name) {
    size_t size = stack_bytes_for(name);
    if (size > MAX_STACK_BYTES) return NULL;
    pthread_attr_t attributes;
    pthread_t thread;
    void *text = NULL;
    pthread_attr_init(&attributes);
    if (pthread_attr_setstacksize(&attributes, size) == 0 &&
        pthread_create(&thread, &attributes, demangle_without_limit, (void *)name) == 0)
        pthread_join(thread, &text);
    pthread_attr_destroy(&attributes);
    return text;
}

char *demangle(const char *name) {
    size_t length = strlen(name);
    if (*name != '_' || length > MAX_MANGLED_BYTES) return NULL;
    // Rust first: its older scheme is also valid C++, and would keep its hash and escapes.
    char *text = demangle_with(rust_demangle_callback, name, DMGL_NO_OPTS);
    if (text) return text;
    return length <= MAX_USUAL_BYTES
               ? demangle_with(cplus_demangle_v3_callback, name, DMGL_PARAMS | DMGL_ANSI)
               : demangle_on_own_stack(name);
}
