#include "code/link_maps.h"

#include <sys/mman.h>

enum { FIRST_CAPACITY = 256, MAX_LINK_MAP_WORDS = 128 };

struct known_module {
    const struct link_map *map; // The loader may have freed it since, and used the memory for another.
    struct range code;
    uint64_t identity, tag;
};

// The list as it was last seen, in its order. Guarded by the loader's lock.
static struct known_module first_known[FIRST_CAPACITY], *known = first_known;
static size_t known_count, known_capacity = FIRST_CAPACITY;
static unsigned long long known_adds, known_subs;

static bool is_loaded(const struct dl_phdr_info *module, const Elf64_Phdr *part) {
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) && part->p_vaddr >= segment->p_vaddr &&
            part->p_vaddr + part->p_filesz <= segment->p_vaddr + segment->p_filesz)
            return true;
    return false;
}

static void find_build_id(const char *notes, size_t size, size_t alignment, struct wire_code *code) {
    for (size_t offset = 0; offset + sizeof(Elf64_Nhdr) <= size;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + offset);
        size_t value = (offset + sizeof *note + note->n_namesz + alignment - 1) & -alignment;
        if (value + note->n_descsz > size) return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && note->n_descsz <= WIRE_MAX_BUILD_ID &&
            text_equal((const char *)(note + 1), "GNU")) {
            code->build_id_size = note->n_descsz;
            bytes_copy(code->build_id, notes + value, note->n_descsz);
        }
        offset = (value + note->n_descsz + alignment - 1) & -alignment;
    }
}

// Returns what tells this module from another at the same address.
static uint64_t describe(const struct dl_phdr_info *module, struct wire_code *code) {
    *code = (struct wire_code){.kind = WIRE_CODE_LOADED, .position = module->dlpi_addr, .start = UINT64_MAX};
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++) {
        uintptr_t start = module->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_NOTE && is_loaded(module, segment))
            find_build_id((const char *)start, segment->p_filesz, segment->p_align == 8 ? 8 : 4, code);
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) continue;
        if (start < code->start) code->start = start;
        if (end > code->end) code->end = end;
    }
    uint64_t identity = wire_hash(0, code, sizeof *code);
    for (const char *letter = module->dlpi_name; *letter; letter++)
        identity = identity * 31 + (uint8_t)*letter;
    return identity;
}

// Part of a link_map that <link.h> leaves out. Its offset differs between versions of glibc, so it is found
// by its values. dl_iterate_phdr gives the same, but only after every earlier module.
struct private_fields {
    const Elf64_Phdr *l_phdr;
    Elf64_Addr l_entry;
    Elf64_Half l_phnum;
};

static size_t private_offset; // Zero where it was not found.

static const struct private_fields *fields_at(const struct link_map *map, size_t offset) {
    return (const struct private_fields *)((const char *)map + offset);
}

static size_t find_private_offset(const struct dl_phdr_info *first) {
    for (size_t word = 0; word < MAX_LINK_MAP_WORDS; word++) {
        const struct private_fields *fields = fields_at(_r_debug.r_map, word * sizeof(void *));
        if (fields->l_phdr == first->dlpi_phdr && fields->l_phnum == first->dlpi_phnum)
            return word * sizeof(void *);
    }
    return 0;
}

static int take_if_same(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    struct dl_phdr_info *wanted = context;
    if (module->dlpi_name != wanted->dlpi_name) return 0;
    wanted->dlpi_phdr = module->dlpi_phdr;
    wanted->dlpi_phnum = module->dlpi_phnum;
    return 1;
}

// All but the fields about thread-local storage.
static struct dl_phdr_info module_of(const struct link_map *map, const struct link_maps_calls *calls) {
    struct dl_phdr_info module = {
        .dlpi_addr = map->l_addr, .dlpi_name = map->l_name, .dlpi_adds = known_adds, .dlpi_subs = known_subs};
    if (private_offset) {
        module.dlpi_phdr = fields_at(map, private_offset)->l_phdr;
        module.dlpi_phnum = fields_at(map, private_offset)->l_phnum;
    } else {
        calls->iterate(take_if_same, &module);
    }
    return module;
}

static uint64_t identity_of(const struct link_map *map, const struct link_maps_calls *calls) {
    struct dl_phdr_info module = module_of(map, calls);
    struct wire_code code;
    return describe(&module, &code);
}

size_t link_maps_count(void) {
    size_t count = 0;
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) count++;
    return count;
}

static void report_removals(size_t from, size_t to, const struct link_maps_calls *calls) {
    for (size_t index = from; index < to; index++)
        if (known[index].code.start < known[index].code.end)
            calls->on_removal(known[index].code, known[index].tag);
}

// Returns the first module that is new, or NULL. The loader only appends, so those that remain are still in
// order, and only the last `added` can be new ones in an old one's link_map.
static const struct link_map *drop_unloaded(size_t added, const struct link_maps_calls *calls) {
    size_t length = added ? link_maps_count() : SIZE_MAX, kept = 0, next = 0;
    const struct link_map *map = _r_debug.r_map;
    for (; map; map = map->l_next) {
        size_t match = next;
        while (match < known_count && known[match].map != map) match++;
        if (match == known_count) break;
        if (length - kept <= added && known[match].identity != identity_of(map, calls)) break;
        report_removals(next, match, calls);
        if (kept != match) known[kept] = known[match];
        kept++;
        next = match + 1;
    }
    report_removals(next, known_count, calls);
    known_count = kept;
    return map;
}

static bool make_room(void) {
    if (known_count < known_capacity) return true;
    size_t size = known_capacity * sizeof *known;
    long larger = SYS(mmap, NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (larger < 0) return false;
    bytes_copy((void *)larger, known, size);
    if (known != first_known) SYS(munmap, known, size);
    known = (struct known_module *)larger;
    known_capacity *= 2;
    return true;
}

// Where there is no room, the runner finds the rest in /proc.
static void add_from(const struct link_map *map, const struct link_maps_calls *calls) {
    for (; map && make_room(); map = map->l_next) {
        struct dl_phdr_info module = module_of(map, calls);
        struct wire_code code;
        uint64_t identity = describe(&module, &code);
        uint64_t tag = code.start < code.end ? calls->on_addition(&module, &code) : 0;
        known[known_count++] = (struct known_module){map, {code.start, code.end}, identity, tag};
    }
}

void link_maps_report_changes(const struct dl_phdr_info *first, const struct link_maps_calls *calls) {
    if (first->dlpi_adds == known_adds && first->dlpi_subs == known_subs) return;
    if (!known_count) private_offset = find_private_offset(first);

    // With a second namespace glibc miscounts its removals, and the counters no longer add up to this list.
    bool only_grew = known_count && first->dlpi_subs == known_subs && known_adds - known_subs == known_count;
    size_t added = first->dlpi_adds - known_adds;
    known_adds = first->dlpi_adds;
    known_subs = first->dlpi_subs;
    add_from(only_grew ? known[known_count - 1].map->l_next : drop_unloaded(added, calls), calls);
}

void link_maps_report_namespace(const struct link_map *member, const struct link_maps_calls *calls) {
    while (member->l_prev) member = member->l_prev;
    if (member == _r_debug.r_map || !private_offset) return;
    for (; member; member = member->l_next) {
        struct dl_phdr_info module = module_of(member, calls);
        struct wire_code code;
        describe(&module, &code);
        if (code.start < code.end) calls->on_addition(&module, &code);
    }
}
