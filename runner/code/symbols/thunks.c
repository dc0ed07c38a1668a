#include "code/symbols/thunks.h"

#include "arch/instructions.h"

void thunks_add_aliases(struct symbol_table *table, const struct scopes *scopes, code_source *read,
                        void *context) {
    if (!scopes->without_code.count) return;
    VECTOR_EACH (symbol, &table->symbols) {
        uint8_t jump[ARCH_JUMP_BYTES];
        uint64_t size = symbol->end - symbol->start, target;
        if (size < sizeof jump || size > ARCH_JUMP_FUNCTION_MAX_BYTES ||
            !map_get(&scopes->without_code, map_key_of_string(0, symbol->name)) ||
            !read(context, symbol->end - sizeof jump, jump, sizeof jump) ||
            !instructions_find_jump_target(jump, symbol->end, &target))
            continue;
        const struct symbol *twin = symbol_table_find(table, target);
        if (twin && twin->start == target && twin != symbol)
            VECTOR_PUSH(&table->aliases,
                        {twin->start, twin->end, symbol->name, .sized = true, .is_folded = true});
    }
    symbol_table_arrange(table);
}
