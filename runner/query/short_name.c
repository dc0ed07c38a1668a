#include "query/short_name.h"

#include "base/memory.h"
#include "base/text.h"
#include "code/symbols/names.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define OPERATOR "operator"
#define ANONYMOUS "(anonymous namespace)"
#define ELLIPSIS "..."

enum { MAX_KEPT_DEPTH = 3 };

struct style {
    int kept_depth;        // Of template arguments.
    bool keeps_parameters; // Whose template arguments count from the same level.
    bool keeps_brackets;   // Shows "<...>" and "(...)" where something was left out.
};

static bool is_word(char letter) { return isalnum((unsigned char)letter) || letter == '_'; }

// The length of a piece whose brackets open nothing, or zero.
static size_t atom_length(const char *name, const char *next) {
    if (strncmp(next, ANONYMOUS, strlen(ANONYMOUS)) == 0) return strlen(ANONYMOUS);
    if (strncmp(next, "->", 2) == 0) return 2;
    size_t length = strlen(OPERATOR);
    if ((next > name && is_word(next[-1])) || strncmp(next, OPERATOR, length) != 0) return 0;
    if (strncmp(next + length, "()", 2) == 0) return length + 2;
    length += strspn(next + length, "<>=-+*/%^&|~!,");
    return length + (next[length] == ' ');
}

// Rust's "<T as Trait>::f" and Go's "main.(*T).f" have brackets that are part of the name.
static bool opens_arguments(const char *name, const char *next) {
    return (*next == '<' || *next == '(') && next > name && next[-1] != '.' && next[-1] != ':' &&
           (next[-1] != ' ' || (next - name > 1 && strchr("<>", next[-2])));
}

// The bracket that closes the one at `open`, or NULL.
static const char *closing(const char *name, const char *open) {
    int depth = 0;
    for (const char *next = open; *next;) {
        size_t atom = atom_length(name, next);
        if (!atom && (*next == '<' || *next == '(')) depth++;
        if (!atom && (*next == '>' || *next == ')') && --depth == 0) return next;
        next += atom ? atom : 1;
    }
    return NULL;
}

static char *collapse(const char *name, struct style style) {
    struct memory_stream result;
    memory_stream_open(&result);
    int depth = 0;
    bool is_balanced = true;
    for (const char *next = name; *next;) {
        size_t length = atom_length(name, next);
        bool is_dropped = !length && is_balanced && opens_arguments(name, next) &&
                          (*next == '<' ? depth >= style.kept_depth : !style.keeps_parameters);
        const char *end = is_dropped ? closing(name, next) : NULL;
        if (is_dropped && !end) is_balanced = false;
        if (end) {
            if (style.keeps_brackets)
                fprintf(result.file, "%c%s%c", *next, end > next + 1 ? ELLIPSIS : "", *end);
            next = end + 1;
            continue;
        }
        if (!length) depth += (*next == '<') - (*next == '>' && depth > 0);
        next += fwrite(next, 1, length ? length : 1, result.file);
    }
    return memory_stream_close(&result);
}

// Only the name of a C++ template has a return type: it ends at the last space outside brackets and before
// the parameters.
static const char *after_return_type(const char *collapsed) {
    const char *start = collapsed;
    for (const char *next = collapsed; *next;) {
        size_t length = atom_length(collapsed, next);
        if (!length && *next == '(' && opens_arguments(collapsed, next)) return start;
        const char *end = !length && (*next == '<' || *next == '(') ? closing(collapsed, next) : next;
        if (!end) break;
        if (!length && *next == ' ') start = next + 1;
        next = length ? next + length : end + 1;
    }
    return collapsed;
}

static char *without_types(const char *name) {
    char *whole = symbol_without_clone(name);
    char *collapsed = collapse(whole, (struct style){.keeps_brackets = true});
    char *result = memory_copy_string(after_return_type(collapsed));
    free(collapsed);
    free(whole);
    return result;
}

char *short_name_bare(const char *name) {
    char *typeless = without_types(name);
    char *qualifiers = strrchr(typeless, ')');
    if (qualifiers && strncmp(qualifiers, ") const", strlen(") const")) == 0 && !strchr(qualifiers, ':'))
        qualifiers[1] = '\0';
    char *bare = collapse(typeless, (struct style){0});
    free(typeless);
    return bare;
}

const char *short_name_unqualified(const char *bare) {
    const char *last = bare + strlen(bare);
    while (last > bare && last[-1] != ':' && last[-1] != '.') last--;
    return isalpha((unsigned char)*last) || *last == '_' || *last == '~' ? last : bare;
}

static char *fit_end(const char *name, size_t max_columns) {
    const char *tail = text_tail(name, max_columns - strlen(ELLIPSIS)), *own = short_name_unqualified(name);
    if (own == name) return text_fit(name, max_columns);
    const char *scope = strchr(tail[-1] == ':' ? tail - 1 : tail, ':');
    char *marked = memory_format(ELLIPSIS "%s", tail > own ? own : scope ? scope + strspn(scope, ":") : tail);
    char *fitted = text_fit(marked, max_columns);
    free(marked);
    return fitted;
}

char *short_name_fit(const char *name, size_t max_columns) {
    char *form = memory_copy_string(name);
    for (int depth = MAX_KEPT_DEPTH; depth >= -2 && text_width(form) > max_columns; depth--) {
        free(form);
        form = depth >= 0    ? collapse(name, (struct style){depth, true, true})
               : depth == -1 ? without_types(name)
                             : short_name_bare(name);
    }
    char *fitted = text_width(form) > max_columns ? fit_end(form, max_columns) : text_escape(form);
    free(form);
    return fitted;
}
