#include "code/symbols/lambdas.h"

#include "base/vector.h"
#include "code/symbols/dwarf_tree.h"

#include <dwarf.h>
#include <string.h>

enum { MAX_NESTING = 256 };

struct closure {
    int line, column;
    void *entry;
};

typedef VECTOR(struct closure) closure_list;

static bool find_made_up_member(Dwarf_Die *type, const char *prefix, Dwarf_Die *member) {
    DWARF_EACH_CHILD (child, type) {
        const char *name = dwarf_hasattr(&child, DW_AT_artificial) ? dwarf_diename(&child) : NULL;
        if (!name || strncmp(name, prefix, strlen(prefix)) != 0) continue;
        *member = child;
        return true;
    }
    return false;
}

bool lambdas_find_call(Dwarf_Die *closure, Dwarf_Die *call) {
    return find_made_up_member(closure, "operator()", call);
}

bool lambdas_is_closure(Dwarf_Die *type) {
    if (dwarf_tag(type) != DW_TAG_structure_type && dwarf_tag(type) != DW_TAG_class_type) return false;
    const char *name = dwarf_diename(type);
    if (name) return strncmp(name, "<lambda", strlen("<lambda")) == 0;
    Dwarf_Die member;
    return lambdas_find_call(type, &member) || find_made_up_member(type, "~<lambda>", &member);
}

static void collect(closure_list *closures, Dwarf_Die *scope, int nesting) {
    DWARF_EACH_CHILD (child, scope) {
        if (dwarf_tag(&child) == DW_TAG_lexical_block && nesting < MAX_NESTING)
            collect(closures, &child, nesting + 1);
        if (!lambdas_is_closure(&child)) continue;
        struct closure closure = {.entry = child.addr};
        dwarf_decl_line(&child, &closure.line);
        dwarf_decl_column(&child, &closure.column);
        VECTOR_PUSH(closures, closure);
    }
}

static int compare_closures(const void *left_item, const void *right_item) {
    const struct closure *left = left_item, *right = right_item;
    int order = COMPARE(left->line, right->line);
    if (!order) order = COMPARE(left->column, right->column);
    return order ? order : COMPARE(left->entry, right->entry);
}

uint64_t lambdas_number(struct map *numbers, Dwarf_Die *closure, Dwarf_Die *scope) {
    if (!map_get(numbers, MAP_KEY(closure->addr, 0))) {
        closure_list closures = {0};
        collect(&closures, scope, 0);
        VECTOR_SORT(&closures, compare_closures);
        for (size_t index = 0; index < closures.count; index++)
            map_put(numbers, MAP_KEY(closures.items[index].entry, 0), index + 1);
        VECTOR_FREE(&closures);
    }
    return map_get(numbers, MAP_KEY(closure->addr, 0));
}
