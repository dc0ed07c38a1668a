#include "runtimes/java/companion/vm_structs.h"

#include "common/bare/bytes.h"
#include "runtimes/java/companion/layout.h"

enum { NEWEST_RELEASE = 25, FIRST_WITHOUT_ZERO_BYTES = 20, MAX_LIBRARY_BYTES = 1 << 28 };

#define LOAD(type, address) (*(const __typeof__(type) *)(address))

struct table {
    uintptr_t rows, row_size, type_column;
};

struct tables {
    struct table fields, types;
    uintptr_t name_column, is_static_column, offset_column, address_column, size_column;
};

static bool read_export(const struct jvm *jvm, const char *name, uintptr_t *value) {
    const uintptr_t *variable = jvm->find_export(jvm->module, name);
    if (variable) *value = *variable;
    return variable;
}

static bool find_tables(const struct jvm *jvm, struct tables *tables) {
    return read_export(jvm, VM_STRUCTS_EXPORT, &tables->fields.rows) &&
           read_export(jvm, "gHotSpotVMStructEntryArrayStride", &tables->fields.row_size) &&
           read_export(jvm, "gHotSpotVMStructEntryTypeNameOffset", &tables->fields.type_column) &&
           read_export(jvm, "gHotSpotVMStructEntryFieldNameOffset", &tables->name_column) &&
           read_export(jvm, "gHotSpotVMStructEntryIsStaticOffset", &tables->is_static_column) &&
           read_export(jvm, "gHotSpotVMStructEntryOffsetOffset", &tables->offset_column) &&
           read_export(jvm, "gHotSpotVMStructEntryAddressOffset", &tables->address_column) &&
           read_export(jvm, "gHotSpotVMTypes", &tables->types.rows) &&
           read_export(jvm, "gHotSpotVMTypeEntryArrayStride", &tables->types.row_size) &&
           read_export(jvm, "gHotSpotVMTypeEntryTypeNameOffset", &tables->types.type_column) &&
           read_export(jvm, "gHotSpotVMTypeEntrySizeOffset", &tables->size_column) && tables->fields.rows &&
           tables->types.rows;
}

static const char *text_in(uintptr_t row, uintptr_t column) { return *(const char *const *)(row + column); }

// An empty `field` asks for the type's size.
static bool look_up_exactly(const struct tables *tables, const char *type, const char *field,
                            uintptr_t *value) {
    const struct table *table = *field ? &tables->fields : &tables->types;
    for (uintptr_t row = table->rows; text_in(row, table->type_column); row += table->row_size) {
        if (!text_equal(text_in(row, table->type_column), type)) continue;
        if (*field && !text_equal(text_in(row, tables->name_column), field)) continue;
        uintptr_t column = !*field                                         ? tables->size_column
                           : LOAD(int32_t, row + tables->is_static_column) ? tables->address_column
                                                                           : tables->offset_column;
        *value = LOAD(uintptr_t, row + column);
        return true;
    }
    return false;
}

#define OLD_CLASS(name) "_well_known_klasses[SystemDictionary::" name "_klass_knum]"

// What some releases call a type, or one of its fields.
static const struct synonym {
    const char *type, *field, *other_type, *other_field;
} synonyms[] = {
    {"JVMFlag", NULL, "Flag", NULL},
    {"GrowableArrayBase", NULL, "GenericGrowableArray", NULL},
    {"ConstMethod", "_flags", "ConstMethod", "_flags._flags"},
    {"JavaThread", "_osthread", "Thread", "_osthread"},
    {"CollectedHeap", "_is_stw_gc_active", "CollectedHeap", "_is_gc_active"},
    {"CompressedOops", "_base", "CompressedOops", "_narrow_oop._base"},
    {"CompressedOops", "_base", "Universe", "_narrow_oop._base"},
    {"CompressedOops", "_shift", "CompressedOops", "_narrow_oop._shift"},
    {"CompressedOops", "_shift", "Universe", "_narrow_oop._shift"},
    {"vmClasses", LAYOUT_CLASS("Object"), "SystemDictionary", OLD_CLASS("Object")},
    {"vmClasses", LAYOUT_CLASS("Thread"), "SystemDictionary", OLD_CLASS("Thread")},
};

static bool look_up(const struct tables *tables, const char *type, const char *field, uintptr_t *value) {
    if (look_up_exactly(tables, type, field, value)) return true;
    for (const struct synonym *each = synonyms; each < synonyms + COUNT_OF(synonyms); each++)
        if (text_equal(each->type, type) && (!each->field || text_equal(each->field, field)) &&
            look_up_exactly(tables, each->other_type, each->field ? each->other_field : field, value))
            return true;
    return false;
}

bool vm_structs_look_up(const struct jvm *jvm, const char *type, const char *field, uintptr_t *value) {
    struct tables tables;
    return find_tables(jvm, &tables) && look_up(&tables, type, field, value);
}

struct wanted {
    const char *type, *field;
    uintptr_t *value;
};

#define WANTED(member, type, field) {type, field, &layout.member},
static const struct wanted common[] = {LAYOUT_COMMON(WANTED)}, like_8[] = {LAYOUT_8(WANTED)},
                           since_11[] = {LAYOUT_SINCE_11(WANTED)}, like_11[] = {LAYOUT_11(WANTED)},
                           like_25[] = {LAYOUT_25(WANTED)};

static const struct wanted objects[] = {LAYOUT_OBJECTS(WANTED)}, optional[] = {LAYOUT_OPTIONAL(WANTED)},
                           flags[] = {LAYOUT_FLAGS(WANTED)};

#define PLAIN(member, type, field) WANTED(plain_zgc.member, type, field)
#define GENERATIONAL(member, type, field) WANTED(generational_zgc.member, type, field)
static const struct wanted zgc_11[] = {LAYOUT_ZGC_11(PLAIN)}, zgc_17[] = {LAYOUT_ZGC_PLAIN(PLAIN, "Z")},
                           zgc_21[] = {LAYOUT_ZGC_PLAIN(PLAIN, "X")},
                           zgc_generational[] = {LAYOUT_ZGC_GENERATIONAL(GENERATIONAL)};

static bool look_up_all(const struct tables *tables, const struct wanted *wanted, size_t count) {
    for (; count; count--, wanted++)
        if (!look_up(tables, wanted->type, wanted->field, wanted->value)) return false;
    return true;
}

#define LOOK_UP_ALL(tables, wanted) look_up_all(tables, wanted, COUNT_OF(wanted))

// JDK 8 gives HotSpot's own version, and only once it has started. Its tables tell it apart.
static bool find_family(const struct tables *tables) {
    if (!LOOK_UP_ALL(tables, since_11)) {
        layout.release = 8;
        layout.family = LIKE_8;
        return LOOK_UP_ALL(tables, like_8);
    }
    layout.release = LOAD(int32_t, layout.version);
    layout.family = LOOK_UP_ALL(tables, like_25) ? LIKE_25 : LIKE_11;
    return layout.release >= 11 && layout.release <= NEWEST_RELEASE &&
           (layout.family == LIKE_25 || LOOK_UP_ALL(tables, like_11));
}

// Zero where this JVM has no such option.
static uintptr_t find_flag(const char *name) {
    uintptr_t flag = LOAD(uintptr_t, layout.flags);
    for (size_t left = LOAD(size_t, layout.flag_count); left; left--, flag += layout.flag_size) {
        const char *known = (const char *)LOAD(uintptr_t, flag + layout.flag_name);
        if (known && text_equal(known, name)) return LOAD(uintptr_t, flag + layout.flag_value);
    }
    return 0;
}

static void read_object_layout(const struct tables *tables) {
    layout.has_objects =
        LOOK_UP_ALL(tables, objects) && (layout.class_field_stream || layout.class_field_count);
    for (size_t index = 0; index < COUNT_OF(flags); index++)
        *flags[index].value = find_flag(flags[index].field);
    layout.plain_zgc.is_known = layout.release == 11
                                    ? LOOK_UP_ALL(tables, zgc_11)
                                    : LOOK_UP_ALL(tables, zgc_17) || LOOK_UP_ALL(tables, zgc_21);
    layout.generational_zgc.is_known = LOOK_UP_ALL(tables, zgc_generational);
}

bool vm_structs_read_layout(const struct jvm *jvm) {
    struct tables tables;
    if (!find_tables(jvm, &tables) || !LOOK_UP_ALL(&tables, common) || !find_family(&tables)) return false;
    layout.lowest_byte = layout.release >= FIRST_WITHOUT_ZERO_BYTES;
    for (const struct wanted *each = optional; each < optional + COUNT_OF(optional); each++)
        if (!look_up(&tables, each->type, each->field, each->value)) *each->value = 0;
    read_object_layout(&tables);
    return layout.nmethod_size <= LAYOUT_MAX_HEADER && layout.body_size <= LAYOUT_MAX_HEADER &&
           layout.pool_size <= LAYOUT_MAX_HEADER && layout.pc_desc_size;
}

// Until the library has been relocated, its pointers are offsets or zero.
static bool points_near(uintptr_t pointer, uintptr_t place) {
    return pointer && pointer - place + MAX_LIBRARY_BYTES < 2 * (uintptr_t)MAX_LIBRARY_BYTES;
}

// A constructor fills in the columns and some rows, so they may be found half done. But each word is then
// either zero or right.
static uintptr_t find_started_mark(const struct tables *tables) {
    const struct table *table = &tables->fields;
    if (!table->row_size || !tables->name_column || !tables->address_column) return 0;
    for (uintptr_t row = table->rows; points_near(LOAD(uintptr_t, row + table->type_column), row);
         row += table->row_size)
        if (points_near(LOAD(uintptr_t, row + tables->name_column), row) &&
            text_equal(text_in(row, tables->name_column), "_call_stub_return_address"))
            return LOAD(uintptr_t, row + tables->address_column);
    return 0;
}

bool vm_structs_may_be_read(const struct jvm *jvm) {
    const uintptr_t *rows = jvm->find_export(jvm->module, VM_STRUCTS_EXPORT);
    struct tables tables;
    if (!rows || !points_near(*rows, (uintptr_t)rows) || !find_tables(jvm, &tables)) return false;
    uintptr_t mark = find_started_mark(&tables);
    return points_near(mark, (uintptr_t)rows) && LOAD(uintptr_t, mark);
}

void vm_structs_turn_on_flag(const char *name) {
    bool *flag = (bool *)find_flag(name);
    if (flag) *flag = true;
}
