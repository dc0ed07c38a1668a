#include "code/symbols/scopes.h"

#include "code/symbols/dwarf_names.h"
#include "code/symbols/line_table.h"

#include <dwarf.h>
#include <gelf.h>

enum { MAX_NESTING = 1000, MAX_REFERENCES = 16 };

struct walk {
    struct scopes *scopes;
    uint64_t first_code; // A linker moves the ranges of code that it has discarded to zero or thereabouts.
};

// Steps through those of the addresses that an entry's ranges hold.
struct hits {
    const struct walk *walk;
    Dwarf_Die *die;
    ptrdiff_t offset;
    Dwarf_Addr base, first_start, end;
    size_t next;
};

static size_t first_at_or_after(const struct scopes *scopes, uint64_t address) {
    return VECTOR_COUNT_LEADING(item, &scopes->addresses, item->address < address);
}

static struct scoped_address *next_hit(struct hits *hits) {
    const struct scopes *scopes = hits->walk->scopes;
    while (hits->next == scopes->addresses.count ||
           scopes->addresses.items[hits->next].address >= hits->end) {
        Dwarf_Addr start;
        hits->offset = dwarf_ranges(hits->die, hits->offset, &hits->base, &start, &hits->end);
        if (hits->offset <= 0) return NULL;
        if (start < hits->walk->first_code || start >= hits->end)
            hits->end = 0;
        else if (!hits->first_start)
            hits->first_start = start;
        hits->next = first_at_or_after(scopes, start);
    }
    return &scopes->addresses.items[hits->next++];
}

Dwarf_Die scopes_origin(Dwarf_Die *die) {
    Dwarf_Die origin = *die, next;
    Dwarf_Attribute attribute;
    for (int step = 0; step < MAX_REFERENCES; step++) {
        if (!dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &attribute), &next)) break;
        origin = next;
    }
    return origin;
}

// Gives the entry those addresses in its ranges that `outer` has. Returns its scope, or 0 if there are none.
static uint32_t claim(const struct walk *walk, Dwarf_Die *die, uint32_t outer) {
    struct scopes *scopes = walk->scopes;
    struct hits hits = {.walk = walk, .die = die};
    uint32_t scope = 0;
    uint64_t shared_until = 0;
    for (struct scoped_address *hit; (hit = next_hit(&hits));) {
        if (!outer && hit->innermost && hit->may_be_shared && hits.end != shared_until) {
            VECTOR_PUSH(&scopes->sharers, {hit->address, *die});
            shared_until = hits.end;
        }
        if (hit->innermost != outer) continue;
        if (!scope) VECTOR_PUSH(&scopes->list, {*die, outer});
        hit->innermost = scope = (uint32_t)scopes->list.count;
    }
    if (!outer && hits.first_start)
        map_put(&scopes->copies, MAP_KEY(scopes_origin(die).addr, 0), hits.first_start);
    return scope;
}

static void note_if_without_code(struct scopes *scopes, Dwarf_Die *function) {
    if (dwarf_hasattr(function, DW_AT_declaration) || dwarf_hasattr(function, DW_AT_inline) ||
        dwarf_hasattr(function, DW_AT_low_pc) || dwarf_hasattr(function, DW_AT_ranges))
        return;
    const char *name = dwarf_names_linkage(function);
    if (!name) name = dwarf_diename(function);
    if (name) map_put(&scopes->without_code, map_key_of_string(0, name), true);
}

// A function with code can lie within a namespace, a type or another function.
static void walk_children(const struct walk *walk, Dwarf_Die *parent, uint32_t outer, int nesting) {
    Dwarf_Die die;
    if (nesting > MAX_NESTING || dwarf_child(parent, &die) != 0) return;
    do {
        int tag = dwarf_tag(&die);
        uint32_t scope = outer;
        if (tag == DW_TAG_subprogram) {
            scope = claim(walk, &die, 0);
            note_if_without_code(walk->scopes, &die);
        }
        if (tag == DW_TAG_inlined_subroutine && !(outer && (scope = claim(walk, &die, outer)))) continue;
        walk_children(walk, &die, scope, nesting + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

// The line table of a split unit is its skeleton's.
static bool find_lines(const struct walk *walk, Dwarf_Die *unit) {
    struct hits hits = {.walk = walk, .die = unit};
    bool is_sampled = false;
    for (struct scoped_address *hit; (hit = next_hit(&hits));) {
        is_sampled |= hit->may_be_shared;
        if (hit->line) continue;
        hit->line = line_table_find(unit, hit->address);
        is_sampled = true;
    }
    return is_sampled;
}

static void enter_split_unit(struct scopes *scopes, Dwarf_Die *unit) {
    Dwarf_Die split = {0};
    if (dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 && split.addr) {
        *unit = split;
        return;
    }
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute));
    if (!name) name = dwarf_formstring(dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));
    scopes->lacks_split_unit = true;
    error_set(&scopes->problem, "inlined calls are missing, since %s is gone or of another build",
              name ? name : "a .dwo file");
}

static uint64_t find_first_code(Elf *elf) {
    uint64_t first = UINT64_MAX;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) && header.sh_addr < first)
            first = header.sh_addr;
    return first;
}

static int compare_sharers(const void *left_item, const void *right_item) {
    const struct sharer *left = left_item, *right = right_item;
    return left->address != right->address ? COMPARE(left->address, right->address)
                                           : COMPARE(left->die.addr, right->die.addr);
}

void scopes_find(struct scopes *scopes, Dwarf *dwarf) {
    struct walk walk = {scopes, find_first_code(dwarf_getelf(dwarf))};
    Dwarf_CU *cursor = NULL;
    Dwarf_Die unit;
    uint8_t type;
    int result;
    while ((result = dwarf_get_units(dwarf, cursor, &cursor, NULL, &type, &unit, NULL)) == 0) {
        if (!unit.addr || !find_lines(&walk, &unit)) continue;
        if (type == DW_UT_skeleton) enter_split_unit(scopes, &unit);
        walk_children(&walk, &unit, 0, 0);
    }
    VECTOR_SORT(&scopes->sharers, compare_sharers);
    if (result < 0) error_set(&scopes->problem, "its debug information is damaged: %s", dwarf_errmsg(-1));
}

void scopes_free(struct scopes *scopes) {
    VECTOR_FREE(&scopes->addresses);
    VECTOR_FREE(&scopes->list);
    VECTOR_FREE(&scopes->sharers);
    map_free(&scopes->copies);
    map_free(&scopes->without_code);
}
