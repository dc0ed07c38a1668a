#include "code/symbols/dwarf_names.h"

#include "base/memory.h"
#include "code/symbols/lambdas.h"
#include "code/symbols/names.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LEFT_OUT "..."

enum { MAX_NESTING = 64, MAX_REFERENCES = 16, MAX_PART_BYTES = 8 << 10 };

// Of a scope, a function or a type. Never NULL, and owned by `names`.
static const char *name_of(struct dwarf_names *names, Dwarf_Die *die);

void dwarf_names_free(struct dwarf_names *names) {
    MAP_EACH (entry, &names->names) free(entry->pointer);
    map_free(&names->names);
    map_free(&names->lambda_numbers);
    dwarf_tree_free(&names->tree);
}

static bool follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target);
}

// A method is defined outside its class, and a type may lie in a unit of its own.
static Dwarf_Die declaration_of(Dwarf_Die *die) {
    Dwarf_Die declaration = *die, next;
    for (int step = 0; step < MAX_REFERENCES && (follow(&declaration, DW_AT_abstract_origin, &next) ||
                                                 follow(&declaration, DW_AT_specification, &next) ||
                                                 follow(&declaration, DW_AT_signature, &next));
         step++)
        declaration = next;
    return declaration;
}

static int language_of(Dwarf_Die *die) {
    Dwarf_Die unit;
    return dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

static bool has_flat_names(int language) {
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == DW_LANG_Go;
}

static bool is_cpp(int language) {
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

const char *dwarf_names_linkage(Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return name ? name
                : dwarf_formstring(dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute));
}

static const char *type_of(struct dwarf_names *names, Dwarf_Die *die) {
    Dwarf_Die type;
    return follow(die, DW_AT_type, &type) ? name_of(names, &type) : "void";
}

// A parameter's own const is no part of a signature.
static const char *parameter_type_of(struct dwarf_names *names, Dwarf_Die *parameter) {
    Dwarf_Die type;
    if (!follow(parameter, DW_AT_type, &type)) return LEFT_OUT;
    return dwarf_tag(&type) == DW_TAG_const_type ? type_of(names, &type) : name_of(names, &type);
}

static void print_item(struct dwarf_names *names, FILE *out, Dwarf_Die *item) {
    Dwarf_Attribute attribute;
    Dwarf_Sword value;
    if (dwarf_tag(item) == DW_TAG_formal_parameter)
        fputs(parameter_type_of(names, item), out);
    else if (dwarf_tag(item) == DW_TAG_template_type_parameter)
        fputs(type_of(names, item), out);
    else if (dwarf_formsdata(dwarf_attr(item, DW_AT_const_value, &attribute), &value) == 0)
        fprintf(out, "%" PRId64, value);
    else
        fputs(LEFT_OUT, out);
}

// The tags of a list's members: two of items, and that of a pack of them.
struct list_tags {
    int item, other_item, pack;
};

static const struct list_tags parameter_tags = {DW_TAG_formal_parameter, DW_TAG_unspecified_parameters,
                                                DW_TAG_GNU_formal_parameter_pack};
static const struct list_tags argument_tags = {
    DW_TAG_template_type_parameter, DW_TAG_template_value_parameter, DW_TAG_GNU_template_parameter_pack};

static void print_list(struct dwarf_names *names, FILE *out, Dwarf_Die *owner, struct list_tags tags) {
    DWARF_EACH_CHILD (child, owner) {
        int tag = dwarf_tag(&child);
        if (tag == tags.pack && dwarf_tag(owner) != tags.pack) print_list(names, out, &child, tags);
        if ((tag != tags.item && tag != tags.other_item) ||
            dwarf_hasattr_integrate(&child, DW_AT_artificial) || ftell(out) > MAX_PART_BYTES)
            continue;
        if (ftell(out)) fputs(", ", out);
        print_item(names, out, &child);
    }
}

static char *list_of(struct dwarf_names *names, Dwarf_Die *owner, struct list_tags tags) {
    struct memory_stream list;
    memory_stream_open(&list);
    print_list(names, list.file, owner, tags);
    return memory_stream_close(&list);
}

static bool is_const_method(Dwarf_Die *function) {
    DWARF_EACH_CHILD (child, function) {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter) continue;
        Dwarf_Die pointer, object;
        return dwarf_hasattr(&child, DW_AT_artificial) && follow(&child, DW_AT_type, &pointer) &&
               dwarf_peel_type(&pointer, &pointer) == 0 && follow(&pointer, DW_AT_type, &object) &&
               dwarf_tag(&object) == DW_TAG_const_type;
    }
    return false;
}

static void print_signature(struct dwarf_names *names, FILE *out, Dwarf_Die *function) {
    char *parameters = list_of(names, function, parameter_tags);
    fprintf(out, "(%s)%s%s", parameters, is_const_method(function) ? " const" : "",
            dwarf_hasattr(function, DW_AT_reference)          ? " &"
            : dwarf_hasattr(function, DW_AT_rvalue_reference) ? " &&"
                                                              : "");
    free(parameters);
}

// The bracket that opens the template arguments at a name's end, or NULL.
static const char *find_arguments(const char *name) {
    const char *next = strchr(name, '\0');
    if (next == name || next[-1] != '>') return NULL;
    for (int depth = 0; next-- > name;)
        if (!(depth += (*next == '>') - (*next == '<'))) return next;
    return NULL;
}

// In a name, gcc writes all lambdas of a function alike.
static void print_instance(struct dwarf_names *names, FILE *out, Dwarf_Die *die, const char *name) {
    const char *open = find_arguments(name);
    char *arguments = open && strstr(open + 1, "<lambda") ? list_of(names, die, argument_tags) : NULL;
    if (arguments && *arguments)
        fprintf(out, "%.*s<%s%s>", (int)(open - name), name, arguments,
                strchr(arguments, '\0')[-1] == '>' ? " " : "");
    else
        fputs(name, out);
    free(arguments);
}

static void print_closure(struct dwarf_names *names, FILE *out, Dwarf_Die *closure, Dwarf_Die *scope) {
    Dwarf_Die call;
    char *parameters = !lambdas_find_call(closure, &call)  ? memory_copy_string(LEFT_OUT)
                       : strchr(dwarf_diename(&call), '<') ? memory_copy_string("auto")
                                                           : list_of(names, &call, parameter_tags);
    fprintf(out, "{lambda(%s)#%" PRIu64 "}", parameters,
            lambdas_number(&names->lambda_numbers, closure, scope));
    free(parameters);
}

static bool is_named_scope(Dwarf_Die *die) {
    switch (dwarf_tag(die)) {
    case DW_TAG_namespace:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type: return true;
    case DW_TAG_module:
    case DW_TAG_subprogram: return dwarf_diename(die);
    default: return false;
    }
}

// An exported function without a linkage name has C's linkage, and no overloads.
static bool has_signature(Dwarf_Die *die) {
    return dwarf_tag(die) == DW_TAG_subprogram && is_cpp(language_of(die)) &&
           (!dwarf_hasattr(die, DW_AT_external) || dwarf_names_linkage(die) ||
            dwarf_hasattr(die, DW_AT_object_pointer));
}

static void print_qualified(struct dwarf_names *names, FILE *out, Dwarf_Die *die) {
    Dwarf_Die declaration = declaration_of(die), scope;
    bool has_scope = !has_flat_names(language_of(&declaration)) &&
                     dwarf_tree_find_scope(&names->tree, &declaration, &scope);
    if (has_scope && is_named_scope(&scope)) fprintf(out, "%s::", name_of(names, &scope));
    const char *name = dwarf_diename(&declaration);
    if (has_scope && lambdas_is_closure(&declaration))
        print_closure(names, out, &declaration, &scope);
    else if (name)
        print_instance(names, out, &declaration, name);
    else
        fputs(dwarf_tag(die) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}", out);
    if (has_signature(&declaration)) print_signature(names, out, &declaration);
}

static const char *base_type_name(const char *name) {
    static const char *const spellings[][2] = {
        {"short int", "short"},         {"short unsigned int", "unsigned short"},
        {"long int", "long"},           {"long unsigned int", "unsigned long"},
        {"long long int", "long long"}, {"long long unsigned int", "unsigned long long"},
    };
    for (size_t index = 0; name && index < COUNT_OF(spellings); index++)
        if (strcmp(name, spellings[index][0]) == 0) return spellings[index][1];
    return name ? name : LEFT_OUT;
}

// What follows the name of the type that this one is made from; NULL for one that has a name of its own.
static const char *modifier_of(int tag) {
    switch (tag) {
    case DW_TAG_pointer_type: return "*";
    case DW_TAG_reference_type: return "&";
    case DW_TAG_rvalue_reference_type: return "&&";
    case DW_TAG_const_type: return " const";
    case DW_TAG_volatile_type: return " volatile";
    case DW_TAG_ptr_to_member_type: return " ::*";
    case DW_TAG_restrict_type:
    case DW_TAG_typedef: return "";
    default: return NULL;
    }
}

static void print_array(struct dwarf_names *names, FILE *out, Dwarf_Die *array) {
    fprintf(out, "%s ", type_of(names, array));
    DWARF_EACH_CHILD (range, array) {
        Dwarf_Attribute attribute;
        Dwarf_Word last;
        if (dwarf_formudata(dwarf_attr(&range, DW_AT_upper_bound, &attribute), &last) == 0)
            fprintf(out, "[%" PRIu64 "]", last + 1);
        else
            fputs("[]", out);
    }
}

static void print_name(struct dwarf_names *names, FILE *out, Dwarf_Die *die) {
    int tag = dwarf_tag(die);
    Dwarf_Die inner;
    bool has_inner = modifier_of(tag) && follow(die, DW_AT_type, &inner);
    bool names_inner = tag == DW_TAG_typedef && has_inner && !dwarf_diename(&inner) &&
                       !lambdas_is_closure(&inner) &&
                       (is_named_scope(&inner) || dwarf_tag(&inner) == DW_TAG_enumeration_type);
    if (tag == DW_TAG_pointer_type && has_inner && dwarf_tag(&inner) == DW_TAG_subroutine_type) {
        fprintf(out, "%s (*)", type_of(names, &inner));
        print_signature(names, out, &inner);
    } else if (modifier_of(tag) && !names_inner) {
        fprintf(out, "%s%s", type_of(names, die), modifier_of(tag));
    } else if (tag == DW_TAG_subroutine_type) {
        fprintf(out, "%s ", type_of(names, die));
        print_signature(names, out, die);
    } else if (tag == DW_TAG_array_type) {
        print_array(names, out, die);
    } else if (tag == DW_TAG_base_type) {
        fputs(base_type_name(dwarf_diename(die)), out);
    } else {
        print_qualified(names, out, die);
    }
}

// Each entry is put together once and to a bounded length, since types can refer to each other without end.
static const char *name_of(struct dwarf_names *names, Dwarf_Die *die) {
    struct map_key key = MAP_KEY(die->addr, 0);
    char *name = map_get_pointer(&names->names, key);
    if (name) return name;
    if (names->nesting == MAX_NESTING) return LEFT_OUT;
    struct memory_stream text;
    memory_stream_open(&text);
    names->nesting++;
    print_name(names, text.file, die);
    names->nesting--;
    name = memory_stream_close(&text);
    if (strlen(name) > MAX_PART_BYTES && dwarf_tag(die) != DW_TAG_subprogram) {
        const char *own = dwarf_diename(die);
        char *shorter = memory_format("%.*s<" LEFT_OUT "%08" PRIx32 ">", own ? (int)strcspn(own, "<") : 0,
                                      own ? own : "", (uint32_t)map_key_of_string(0, name).first);
        free(name);
        name = shorter;
    }
    char *inner = map_get_pointer(&names->names, key); // Of a circle, which has come by here again.
    if (inner) free(name);
    if (!inner) map_put_pointer(&names->names, key, name);
    return inner ? inner : name;
}

char *dwarf_names_of_function(struct dwarf_names *names, Dwarf_Die *function) {
    const char *linkage = dwarf_names_linkage(function);
    char *demangled = linkage ? symbol_demangle(linkage) : NULL;
    if (demangled) {
        free(demangled);
        return symbol_source_name(linkage);
    }
    return dwarf_diename(function) ? memory_copy_string(name_of(names, function)) : NULL;
}

Dwarf_Die dwarf_names_definition(struct dwarf_names *names, Dwarf_Die *function) {
    Dwarf_Die declaration = declaration_of(function), scope;
    bool is_lambda = !dwarf_hasattr_integrate(function, DW_AT_decl_line) &&
                     is_cpp(language_of(&declaration)) &&
                     dwarf_tree_find_scope(&names->tree, &declaration, &scope) && lambdas_is_closure(&scope);
    return is_lambda ? scope : *function;
}
