// The loader starts only one library with -z initfirst early: the last that it has loaded. If that is the
// program's, tickprof's constructor would come after those of all libraries, and miss what they allocate.
//
// The only code that runs earlier is a resolver of an indirect function. So one makes the loader's note of
// that library's DT_INIT lead here, where tickprof is started first.
#include "common/bare/bytes.h"

#include <link.h>

enum { SEARCHED_WORDS = 32 };

typedef void initializer(int count, char **arguments, char **environment);

static const struct link_map *core, *rival;
static const Elf64_Dyn **rival_init; // The loader's pointer to the entry.

static const Elf64_Dyn *find_entry(const struct link_map *library, Elf64_Sxword tag) {
    const Elf64_Dyn *entry = library->l_ld;
    while (entry && entry->d_tag && entry->d_tag != tag) entry++;
    return entry && entry->d_tag ? entry : NULL;
}

static uint64_t value_of(const struct link_map *library, Elf64_Sxword tag) {
    const Elf64_Dyn *entry = find_entry(library, tag);
    return entry ? entry->d_un.d_val : 0;
}

// A link map's private part has a pointer to each entry, by its tag. NULL if those cannot be recognised.
static const Elf64_Dyn **find_entry_pointers(struct link_map *library) {
    const Elf64_Dyn **pointers = (const Elf64_Dyn **)(library + 1);
    for (size_t step = 0; step < SEARCHED_WORDS; step++, pointers++)
        if (pointers[DT_STRTAB] == find_entry(library, DT_STRTAB) &&
            pointers[DT_SYMTAB] == find_entry(library, DT_SYMTAB) &&
            pointers[DT_INIT] == find_entry(library, DT_INIT))
            return pointers;
    return NULL;
}

// The loader will call the core's constructor again, which then finds no ticket and does nothing.
static void start_core_first(int count, char **arguments, char **environment) {
    *rival_init = find_entry(rival, DT_INIT);
    initializer **constructors = (initializer **)(core->l_addr + value_of(core, DT_INIT_ARRAY));
    for (size_t index = 0; index < value_of(core, DT_INIT_ARRAYSZ) / sizeof *constructors; index++)
        constructors[index](count, arguments, environment);
    if (*rival_init)
        ((initializer *)(rival->l_addr + value_of(rival, DT_INIT)))(count, arguments, environment);
}

// An executable's own copy of _r_debug is still empty. Then tickprof starts late: see binding/variables.h.
static void take_first_place(void) {
    static Elf64_Dyn stand_in = {.d_tag = DT_INIT};
    struct link_map *last = NULL;
    for (struct link_map *library = _r_debug.r_map; library; library = library->l_next) {
        if (!(value_of(library, DT_FLAGS_1) & DF_1_INITFIRST)) continue;
        if (!core && text_equal(text_base_name(library->l_name), "libtickprof.so")) core = library;
        last = library;
    }
    const Elf64_Dyn **pointers = core && last && last != core ? find_entry_pointers(last) : NULL;
    if (!pointers) return;
    rival = last;
    rival_init = &pointers[DT_INIT];
    stand_in.d_un.d_ptr = (uintptr_t)start_core_first - rival->l_addr;
    *rival_init = &stand_in;
}

static __attribute__((used)) initializer *resolve(void) {
    take_first_place();
    return start_core_first;
}

// Nothing calls it. The pointer is there for its relocation.
static initializer indirect __attribute__((ifunc("resolve")));
static __attribute__((used)) initializer *const relocated = indirect;
