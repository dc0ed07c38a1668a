#include "code/symbols/line_table.h"

#include <dwarf.h>

struct line_table {
    Dwarf_Files *files;
    Dwarf_Lines *lines;
    size_t line_count;
};

// False for a unit that libdw understands. It keeps the tables that it has read.
static bool read_mistaken(Dwarf_Die *unit, struct line_table *table) {
    uint8_t type;
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0 ||
        type != DW_UT_split_compile || !dwarf_hasattr(unit, DW_AT_GNU_addr_base) ||
        dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
        return false;
    Dwarf_Off next;
    Dwarf_CU *owner = NULL;
    if (dwarf_next_lines(dwarf_cu_getdwarf(unit->cu), offset, &next, &owner, &table->files, NULL,
                         &table->lines, &table->line_count) != 0)
        *table = (struct line_table){0};
    return true;
}

Dwarf_Line *line_table_find(Dwarf_Die *unit, uint64_t address) {
    struct line_table table;
    if (!read_mistaken(unit, &table)) return dwarf_getsrc_die(unit, address);
    Dwarf_Line *last = NULL;
    for (size_t low = 0, high = table.line_count; low < high;) {
        size_t middle = (low + high) / 2;
        Dwarf_Line *line = dwarf_onesrcline(table.lines, middle);
        Dwarf_Addr start;
        if (dwarf_lineaddr(line, &start) == 0 && start <= address) {
            last = line;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    bool is_end;
    return dwarf_lineendsequence(last, &is_end) == 0 && !is_end ? last : NULL;
}

Dwarf_Files *line_table_files(Dwarf_Die *unit) {
    struct line_table table;
    return read_mistaken(unit, &table) || dwarf_getsrcfiles(unit, &table.files, NULL) == 0 ? table.files
                                                                                           : NULL;
}
