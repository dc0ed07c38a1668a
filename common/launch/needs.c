#include "common/launch/needs.h"

#include "common/bare/bytes.h"
#include "common/bare/sys.h"
#include "common/launch/dynamic.h"
#include "common/launch/library_search.h"

#include <fcntl.h>
#include <sys/mman.h>

#define LIBC_NAME "libc.so.6"

enum { MAX_OBJECTS = 64 };

// The program, or a library that it needs.
struct object {
    const struct object *needed_by;
    char name[NAME_MAX + 1], path[PATH_MAX];
    char folders[PATH_MAX]; // Its DT_RUNPATH, or else its DT_RPATH.
    bool has_runpath;
};

// Breadth first, as the loader goes.
struct walk {
    const char *library_path;
    bool is_complete;
    size_t count;
    struct library_search search;
    struct head head;
    struct object objects[MAX_OBJECTS];
};

// Backwards, since linkers put libc last. It can be run as a program too.
static bool names_libc(struct dynamic *dynamic) {
    for (size_t index = dynamic->count; index-- > 0;) {
        Elf64_Dyn entry = dynamic_entry(dynamic, index);
        char name[sizeof LIBC_NAME] = "";
        if ((entry.d_tag == DT_NEEDED || entry.d_tag == DT_SONAME) &&
            dynamic_read_string(dynamic, entry, name, sizeof name) && text_equal(name, LIBC_NAME))
            return true;
    }
    return false;
}

static void read_folders(struct dynamic *dynamic, struct object *object) {
    for (size_t index = 0; index < dynamic->count && !object->has_runpath; index++) {
        Elf64_Dyn entry = dynamic_entry(dynamic, index);
        object->has_runpath = entry.d_tag == DT_RUNPATH;
        if (object->has_runpath || entry.d_tag == DT_RPATH)
            dynamic_read_string(dynamic, entry, object->folders, sizeof object->folders);
    }
}

// In the order of ld.so(8).
static bool find_library(struct walk *walk, const struct object *needer) {
    struct library_search *search = &walk->search;
    if (text_base_name(search->name) != search->name) return library_search_in(search, "", needer->path);
    for (const struct object *above = needer; above && !needer->has_runpath; above = above->needed_by)
        if (!above->has_runpath && library_search_in(search, above->folders, above->path)) return true;
    return library_search_in(search, walk->library_path, walk->objects[0].path) ||
           (needer->has_runpath && library_search_in(search, needer->folders, needer->path)) ||
           library_search_in_system(search);
}

static bool add_library(struct walk *walk, const struct object *needer, const struct dynamic *dynamic,
                        Elf64_Dyn entry) {
    if (walk->count == MAX_OBJECTS) return false;
    struct object *library = &walk->objects[walk->count];
    if (!dynamic_read_string(dynamic, entry, library->name, sizeof library->name)) return false;
    for (const struct object *earlier = walk->objects; earlier < library; earlier++)
        if (text_equal(earlier->name, library->name)) return true;

    walk->search.name = library->name;
    if (!find_library(walk, needer)) return false;
    text_append(library->path, walk->search.path);
    library->needed_by = needer;
    walk->count++;
    return true;
}

static void add_libraries(struct walk *walk, struct object *needer, struct dynamic *dynamic) {
    read_folders(dynamic, needer);
    for (size_t index = 0; index < dynamic->count; index++) {
        Elf64_Dyn entry = dynamic_entry(dynamic, index);
        if (entry.d_tag == DT_NEEDED && !add_library(walk, needer, dynamic, entry)) walk->is_complete = false;
    }
}

// `dynamic` is the program's, and is then used for each library.
static enum wire_verdict inspect_libraries(struct walk *walk, struct dynamic *dynamic) {
    char link[32];
    text_append_decimal(text_append(link, "/proc/self/fd/"), (uint32_t)dynamic->file->descriptor);
    struct object *program = &walk->objects[walk->count++];
    SYS(readlinkat, AT_FDCWD, link, program->path, sizeof program->path - 1);
    add_libraries(walk, program, dynamic);

    for (struct object *library = program + 1; library < walk->objects + walk->count; library++) {
        if (head_open(&walk->head, AT_FDCWD, library->path) != HEAD_OPEN) return WIRE_UNREADABLE;
        if (!dynamic_open(dynamic, &walk->head)) walk->is_complete = false;
        bool found = names_libc(dynamic);
        if (!found) add_libraries(walk, library, dynamic);
        head_close(&walk->head);
        if (found) return WIRE_SAMPLED;
    }
    return walk->is_complete ? WIRE_NO_LIBC : WIRE_UNREADABLE;
}

static bool needs_libraries(struct dynamic *dynamic) {
    for (size_t index = 0; index < dynamic->count; index++)
        if (dynamic_entry(dynamic, index).d_tag == DT_NEEDED) return true;
    return false;
}

enum wire_verdict needs_inspect(const struct head *program, const char *library_path) {
    struct dynamic dynamic;
    if (!dynamic_open(&dynamic, program)) return WIRE_UNREADABLE;
    if (names_libc(&dynamic)) return WIRE_SAMPLED;
    if (!needs_libraries(&dynamic)) return WIRE_NO_LIBC;

    long space =
        SYS(mmap, NULL, sizeof(struct walk), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (space < 0) return WIRE_UNREADABLE;
    struct walk *walk = (struct walk *)space;
    walk->library_path = library_path ? library_path : "";
    walk->is_complete = true;
    enum wire_verdict verdict = inspect_libraries(walk, &dynamic);
    SYS(munmap, space, sizeof *walk);
    return verdict;
}
