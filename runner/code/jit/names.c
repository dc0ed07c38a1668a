#include "code/jit/names.h"

#include "base/memory.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 9 };

static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *after_any(const char *text, const char *const *prefixes, size_t count) {
    const char *rest = NULL;
    for (size_t index = 0; index < count && !rest; index++) rest = after(text, prefixes[index]);
    return rest;
}

// CPython's trampolines: "py::function:file".
static struct jit_name split_python(const char *text) {
    int length = (int)strcspn(text, ":");
    return (struct jit_name){.function = memory_format("%.*s", length, text),
                             .file = text[length] ? memory_copy_string(text + length + 1) : NULL,
                             .module = "[python]"};
}

// Cuts ":NUMBER" off the end. Zero where there is none.
static uint32_t cut_number(char *text) {
    char *colon = strrchr(text, ':');
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    if (!digits || digits > MAX_DIGITS || colon[1 + digits]) return 0;
    *colon = '\0';
    return (uint32_t)strtoul(colon + 1, NULL, 10);
}

// The space between a function and its script. Either may hold spaces too.
static char *find_script(char *text) {
    static const char *const starts[] = {"/", "file:", "data:", "[worker eval]"};
    for (char *space = strchr(text, ' '); space; space = strchr(space + 1, ' '))
        if (after_any(space + 1, starts, COUNT_OF(starts))) return space;
    return strrchr(text, ' ');
}

// An ES module is known by its URL.
static char *path_of_script(const char *script) {
    const char *url = after(script, "file://");
    if (!url) return memory_copy_string(*script ? script : "[eval]");
    char *path = memory_zeroed(strlen(url) + 1, 1), *end = path;
    for (; *url && *url != '?' && *url != '#'; url++) {
        bool is_escape = *url == '%' && isxdigit((unsigned char)url[1]) && isxdigit((unsigned char)url[2]);
        *end++ = is_escape ? (char)strtoul((char[]){url[1], url[2], '\0'}, NULL, 16) : *url;
        if (is_escape) url += 2;
    }
    return path;
}

// WebAssembly's functions are "function-index-compiler". Zero for any other text.
static int length_of_wasm_name(const char *text) {
    const char *dash = strrchr(text, '-');
    if (!dash || (strcmp(dash, "-liftoff") != 0 && strcmp(dash, "-turbofan") != 0)) return 0;
    const char *index = dash;
    while (index > text && isdigit((unsigned char)index[-1])) index--;
    return index < dash && index > text && index[-1] == '-' ? (int)(index - 1 - text) : 0;
}

// A sign tells the compiler's tier, and may be missing. Code that is entered in the middle of a loop may have
// an "o" before it.
static const char *find_tier(const char *text) {
    if (after(text, "o+") || after(text, "o*")) text++;
    return *text && strchr("~^+*", *text) ? text : NULL;
}

// "*function script:line:column"
static struct jit_name split_javascript(const char *text) {
    struct jit_name name = {.module = JAVASCRIPT_MODULE};
    if (length_of_wasm_name(text)) {
        name.function = memory_format("%.*s", length_of_wasm_name(text), text);
        return name;
    }
    const char *tier = find_tier(text);
    if (tier) text = tier + (tier[1] == '\'' ? 2 : 1); // The quote marks code for one closure alone.
    char *function = memory_copy_string(text), *space = find_script(function);
    uint32_t last = space ? cut_number(space) : 0, before_last = last ? cut_number(space) : 0;
    name.line = before_last ? before_last : last;
    if (name.line) {
        *space = '\0';
        name.file = path_of_script(space + 1);
    }
    const char *slash = name.file ? strrchr(name.file, '/') : NULL;
    name.function = *function   ? memory_copy_string(function)
                    : name.file ? memory_format("(anonymous %s:%u)", slash ? slash + 1 : name.file, name.line)
                                : memory_copy_string("(anonymous)");
    free(function);
    return name;
}

// "pattern' flags: 'gi'" gets the name that older versions give it.
static struct jit_name split_pattern(const char *text) {
    const char *end = strstr(text, "' flags: '");
    int length = (int)(end ? (size_t)(end - text) : strlen(text));
    return (struct jit_name){.function = memory_format("RegExp:%.*s", length, text),
                             .module = JAVASCRIPT_MODULE};
}

// V8 starts each name with the kind of code.
static const char *after_kind_of_function(const char *text) {
    static const char *const kinds[] = {
        "JS:", "Function:", "LazyCompile:", "InterpretedFunction:", "Script:", "Eval:"};
    const char *rest = after_any(text, kinds, COUNT_OF(kinds));
    return rest && *rest != ':' ? rest : NULL; // Not C++'s "Function::call".
}

static char sign_of_tier(const char *name) {
    const char *function = after_kind_of_function(name);
    const char *tier = function && !length_of_wasm_name(function) ? find_tier(function) : NULL;
    return *(tier ? tier : "");
}

bool jit_name_is_interpreted(const char *name) {
    return sign_of_tier(name) == '~' || after(name, "InterpretedFunction:");
}

bool jit_name_is_optimised(const char *name) {
    return sign_of_tier(name) == '+' || sign_of_tier(name) == '*';
}

static bool split_v8(const char *text, struct jit_name *name) {
    static const char *const others[] = {"Builtin:", "BytecodeHandler:", "RegExp:"};
    static const char *const patterns[] = {"RegExp.< src: '", "RegExp.> src: '"};
    const char *pattern = after_any(text, patterns, COUNT_OF(patterns));
    const char *function = after_kind_of_function(text);
    if (function)
        *name = split_javascript(function);
    else if (pattern)
        *name = split_pattern(pattern);
    else if (after_any(text, others, COUNT_OF(others)))
        *name = (struct jit_name){.function = memory_copy_string(text), .module = JAVASCRIPT_MODULE};
    else
        return false;
    return true;
}

// "instance int32 [Assembly] Type::Method(int32)[Tier]", where the tier may be missing. NULL for any other
// text.
static char *dotnet_function(const char *text) {
    const char *assembly = strstr(text, " ["), *end = strrchr(text, ')');
    const char *method = assembly ? assembly + 2 + strcspn(assembly + 2, "[] ") : "";
    while (assembly && !after(method, "] ")) { // The return type may name assemblies too.
        assembly = strstr(method, " [");
        method = assembly ? assembly + 2 + strcspn(assembly + 2, "[] ") : "";
    }
    method = after(method, "] ");
    if (!method || !end || end < method || !strstr(method, "::")) return NULL;
    if (end[1] && fnmatch("\\[*]", end + 1, 0) != 0) return NULL;
    return memory_format("%.*s", (int)(end + 1 - method), method);
}

// "module:function/arity". The perf map puts a "$" before it, and a function's entry has a suffix.
static char *erlang_function(const char *text) {
    const char *slash = strrchr(text, '/');
    size_t digits = slash ? strspn(slash + 1, "0123456789") : 0;
    if (!digits || !strchr(text, ':')) return NULL;
    const char *end = slash + 1 + digits;
    if (*end && strcmp(end, "-CodeInfoPrologue") != 0) return NULL;
    text += *text == '$';
    return memory_format("%.*s", (int)(end - text), text);
}

// The first function of an Erlang process returns to this.
bool jit_name_is_root(const char *name) { return after(name + (*name == '$'), "erts_beamasm:normal_exit/"); }

struct jit_name jit_name_split(const char *name) {
    struct jit_name split;
    if (split_v8(name, &split)) return split;
    const char *python = after(name, "py::");
    if (python && *python != ':' && *python) return split_python(python);
    char *function = dotnet_function(name);
    if (!function) function = erlang_function(name);
    return (struct jit_name){.function = function ? function : memory_copy_string(name)};
}

void jit_name_free(struct jit_name *name) {
    free(name->function);
    free(name->file);
}

struct frame_description jit_name_frame(const struct jit_name *name) {
    return (struct frame_description){.function = name->function,
                                      .kind = FUNCTION_NAMED,
                                      .function_file = name->file,
                                      .file = name->file,
                                      .function_line = name->line,
                                      .is_script = true};
}
