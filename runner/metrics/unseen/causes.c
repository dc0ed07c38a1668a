#include "metrics/unseen/causes.h"

#include "base/memory.h"

#include <string.h>

#define NAMED(suffix) NOTE_PREFIX_HEAP_UNSEEN "_" suffix
#define ALL_OF "The allocations of "
#define BLOCKS_OF(allocator) "The blocks that " allocator " hands out in "
#define ONLY_MAPPED "at most the memory that it maps is shown. "
#define LINKED_IN(allocator, library)                                                                        \
    NAMED(allocator), BLOCKS_OF(allocator),                                                                  \
        " are not seen, since it is linked in or was loaded late: " ONLY_MAPPED                              \
        "To see them, use the system's malloc, or " library " in its place from the start."

// The programs' names stand between the two parts of a message.
static const struct {
    const char *name, *before, *after;
} wordings[UNSEEN_CAUSE_COUNT] = {
    [UNSEEN_NOT_SAMPLED] = {NAMED("not_sampled"), ALL_OF, " are not seen."},
    [UNSEEN_STATIC] = {NAMED("static"), ALL_OF,
                       " are not seen: a statically linked program cannot take the hooks. To see them, link "
                       "dynamically against glibc."},
    [UNSEEN_MUSL] = {NAMED("musl"), ALL_OF,
                     " are not seen: a program that uses musl cannot take the hooks. To see them, link "
                     "dynamically against glibc."},
    [UNSEEN_ATTACHED] = {NAMED("attached"), ALL_OF,
                         " are not seen: the hooks cannot be put into a running process or its children. To "
                         "see them, start it with `tickprof record --collect memory -- COMMAND`."},
    [UNSEEN_PLACED] = {NAMED("placed"), ALL_OF,
                       " are not seen: it was sampled through ptrace, and the hooks take the preload."},
    [UNSEEN_CUT_OFF] = {NAMED("cut_off"), "The later allocations and frees of ", " may be missing."},
    [UNSEEN_GO] = {NAMED("go"), "The objects on Go's heap in ",
                   " are not seen, since Go allocates them itself. With cgo, C's allocations and the "
                   "memory that Go maps are shown. For the objects, use Go's runtime/pprof."},
    [UNSEEN_JAVA] = {NAMED("java"), "The objects on Java's heap in ",
                     " are not seen: only native allocations and the memory that the JVM maps are shown. For "
                     "the objects, use `jcmd PID GC.class_histogram`."},
    [UNSEEN_V8] = {NAMED("v8"), "The objects on JavaScript's heap in ",
                   " are not seen: only native allocations, such as buffers, and the memory that V8 maps are "
                   "shown. For the objects, use node's --heap-prof."},
    [UNSEEN_PYTHON] = {NAMED("python"), "Python's small objects in ",
                       " are not seen one by one: each arena counts for the code that needed a new one. To "
                       "see them, set PYTHONMALLOC=malloc."},
    [UNSEEN_FREE_THREADED] = {NAMED("python_free_threaded"), "Python's objects in ",
                              " are not seen, since a free-threaded build always takes them from its own "
                              "mimalloc. To see them, use a build with the GIL, and PYTHONMALLOC=malloc."},
    [UNSEEN_SANITIZER] =
        {NAMED("sanitizer"), ALL_OF,
         " are not seen, since a sanitizer has replaced malloc. To see them, build without -fsanitize."},
    [UNSEEN_JEMALLOC] = {LINKED_IN("jemalloc", "libjemalloc.so")},
    [UNSEEN_TCMALLOC] = {LINKED_IN("tcmalloc", "libtcmalloc.so")},
    [UNSEEN_MIMALLOC] = {LINKED_IN("mimalloc", "libmimalloc.so")},
    [UNSEEN_RUST] = {NAMED("rust"), BLOCKS_OF("the #[global_allocator]"),
                     " are seen only as far as it gets them from malloc or mmap. To see them all, build "
                     "without it."},
    [UNSEEN_OWN_MALLOC] = {NAMED("own_malloc"), BLOCKS_OF("another malloc"),
                           " are not seen: " ONLY_MAPPED
                           "The hooks know glibc's, and the shared libraries of jemalloc, tcmalloc and "
                           "mimalloc."},
    [UNSEEN_BREAK] = {NAMED("break"), "The memory that is taken with sbrk or brk in ", " is not seen."},
    [UNSEEN_DLMOPEN] = {NAMED("dlmopen"), "The allocations of the libraries that dlmopen loads in ",
                        " are not seen, since they get a libc of their own. To see them, use dlopen."},
    [UNSEEN_MANY_MAPPINGS] = {NAMED("many_mappings"), "Some anonymous mappings of ",
                              " are not seen, since there were too many at once. A larger --memory-interval "
                              "keeps fewer."},
    [UNSEEN_SPARSE] = {NAMED("sparse"), "The memory that is in use in the vast reservations of ",
                       " is not seen. To see it, map them with PROT_NONE, and open each part with mprotect."},
    [UNSEEN_RESIDENT] = {NAMED("resident"), "Most of the anonymous memory of ",
                         " is not seen. It may come from system calls that pass no function of libc."},
};

void unseen_notes_free(struct unseen_notes *notes) {
    for (size_t cause = 0; cause < UNSEEN_CAUSE_COUNT; cause++)
        for (size_t index = 0; index < UNSEEN_MAX_NAMES; index++) free(notes->of_cause[cause].names[index]);
}

void unseen_notes_add(struct unseen_notes *notes, enum unseen_cause cause, const char *program,
                      const char *remark) {
    struct unseen_programs *programs = &notes->of_cause[cause];
    char *name = remark ? memory_format("%s (%s)", program, remark) : memory_copy_string(program);
    char **place = programs->names, **end = place + UNSEEN_MAX_NAMES;
    while (place < end && *place && strcmp(*place, name) != 0) place++;
    programs->count++;
    programs->has_more |= place == end;
    if (place < end && !*place)
        *place = name;
    else
        free(name);
}

bool unseen_notes_name(const struct unseen_notes *notes, const char *program) {
    for (size_t cause = 0; cause < UNSEEN_CAUSE_COUNT; cause++)
        for (size_t index = 0; index < UNSEEN_MAX_NAMES && notes->of_cause[cause].names[index]; index++)
            if (strcmp(notes->of_cause[cause].names[index], program) == 0) return true;
    return false;
}

static char *message_of(enum unseen_cause cause, const struct unseen_programs *programs) {
    struct memory_stream stream;
    memory_stream_open(&stream);
    fputs(wordings[cause].before, stream.file);
    for (size_t index = 0; index < UNSEEN_MAX_NAMES && programs->names[index]; index++) {
        bool is_last = index + 1 < UNSEEN_MAX_NAMES ? !programs->names[index + 1] : !programs->has_more;
        fprintf(stream.file, "%s%s", !index ? "" : is_last ? " and " : ", ", programs->names[index]);
    }
    fprintf(stream.file, "%s%s", programs->has_more ? " and others" : "", wordings[cause].after);
    return memory_stream_close(&stream);
}

void unseen_notes_put(const struct unseen_notes *notes, struct sink *sink) {
    for (enum unseen_cause cause = UNSEEN_NONE + 1; cause < UNSEEN_CAUSE_COUNT; cause++) {
        const struct unseen_programs *programs = &notes->of_cause[cause];
        if (!programs->count) continue;
        char *message = message_of(cause, programs);
        sink->put_note(sink, &(struct note){wordings[cause].name, message, programs->count});
        free(message);
    }
}
