#include "code/symbols/dwarf_names.h"

#include "base/memory.h"
#include "code/symbols/names.h"

#include <dwarf.h>
#include <stdlib.h>

enum { MAX_NESTING = 32 };

char *dwarf_names_demangled(Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    if (!name) name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute));
    char *demangled = name ? symbol_demangle(name) : NULL;
    if (!demangled) return NULL;
    free(demangled);
    return symbol_source_name(name);
}

static bool has_flat_names(Dwarf_Die *unit) {
    int language = dwarf_srclang(unit);
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == DW_LANG_Go;
}

// Entries lie in the order of a walk, so the last child that does not start after `inner` holds it.
static bool step_towards(Dwarf_Die *die, const Dwarf_Die *inner) {
    Dwarf_Die next;
    if (dwarf_child(die, die) != 0) return false;
    while (die->addr != inner->addr && dwarf_siblingof(die, &next) == 0 && next.addr <= inner->addr)
        *die = next;
    return die->addr < inner->addr;
}

static const char *qualifier_of(Dwarf_Die *die) {
    const char *name = dwarf_diename(die);
    switch (dwarf_tag(die)) {
    case DW_TAG_namespace: return name ? name : "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type: return name ? name : "{unnamed type}";
    case DW_TAG_module:
    case DW_TAG_subprogram: return name;
    default: return NULL;
    }
}

static char *qualify(Dwarf_Die *function, int budget) {
    const char *name = dwarf_diename(function);
    if (!name) return NULL;
    Dwarf_Attribute attribute;
    Dwarf_Die declaration, die;
    if (!dwarf_formref_die(dwarf_attr_integrate(function, DW_AT_specification, &attribute), &declaration))
        declaration = *function;
    char *prefix = memory_copy_string("");
    bool is_nested = dwarf_diecu(&declaration, &die, NULL, NULL) && !has_flat_names(&die);
    while (is_nested && budget-- > 0 && step_towards(&die, &declaration)) {
        const char *qualifier = qualifier_of(&die);
        if (!qualifier) continue;
        // A method is defined outside its class.
        char *whole = dwarf_hasattr(&die, DW_AT_specification) ? qualify(&die, budget / 2) : NULL;
        char *longer = whole ? memory_format("%s::", whole) : memory_format("%s%s::", prefix, qualifier);
        free(whole);
        free(prefix);
        prefix = longer;
    }
    char *qualified = memory_format("%s%s", prefix, name);
    free(prefix);
    return qualified;
}

char *dwarf_names_qualified(Dwarf_Die *function) { return qualify(function, MAX_NESTING); }
