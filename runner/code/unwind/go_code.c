#include "code/unwind/go_code.h"

#include "base/memory.h"
#include "code/image/elf_section.h"
#include "code/unwind/arch/fixed_rules.h"
#include "code/unwind/known_code.h"

static bool is_named(const char *name, const char *wanted) {
    size_t length = strlen(wanted);
    return strncmp(name, wanted, length) == 0 && (!name[length] || strcmp(name + length, ".abi0") == 0);
}

// The true entry points, and the functions that switch from a goroutine's stack to the thread's own.
static bool is_root(const char *name) {
    static const char *const roots[] = {"runtime.goexit",    "runtime.mstart",    "runtime.rt0_go",
                                        "runtime.mcall",     "runtime.morestack", "runtime.systemstack",
                                        "runtime.asmcgocall"};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (is_named(name, roots[i])) return true;
    return false;
}

// Like Go, it looks up a return address as it is. The runtime plants some that no call precedes.
enum go_result go_code_compile(const struct go_table *table, struct rule *rule, uint64_t pc, bool exact) {
    struct go_function function;
    uint32_t size;
    if (!go_table_find(table, pc, &function)) return GO_NOT_LISTED;
    rule->never_called = pc == function.start;
    if (function.is_outermost || is_root(function.name)) {
        rule->kind = RULE_ROOT;
        return GO_COMPILED;
    }
    // C code that Go's linker has placed is listed too, but without sizes.
    if (!go_table_frame_size(table, &function, pc, &size)) return GO_NOT_LISTED;

    rule->is_injected = is_named(function.name, "runtime.asyncPreempt");
    rule->is_at_injection = rule->is_injected && pc == function.start;

    // cgocallback gives its frame the same shape on both stacks.
    if (!function.sets_stack_pointer || (!exact && is_named(function.name, "runtime.cgocallback")))
        fixed_rule_of_go_frame(rule, size);
    else if (!exact && size)
        fixed_rule_of_frame_pointer(rule);
    else
        return GO_UNSURE;
    return GO_COMPILED;
}

void go_code_read_roots(struct frame_ranges *roots, const struct image_contents *contents) {
    GElf_Shdr header;
    Elf_Scn *section =
        known_code_is_go(contents) ? elf_section_find(contents->elf, ".symtab", &header) : NULL;
    Elf_Data *symbols = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(contents->elf, header.sh_link, symbol.st_name);
        if (name && is_root(name))
            VECTOR_PUSH(&roots->sorted, {.start = symbol.st_value, .end = symbol.st_value + symbol.st_size});
    }
    frame_ranges_sort(roots);
}
