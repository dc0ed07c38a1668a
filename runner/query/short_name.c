#include "query/short_name.h"

#include "base/memory.h"
#include "base/text.h"
#include "code/symbols/names.h"
#include "domain/folding.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define OPERATOR "operator"
#define ANONYMOUS "(anonymous namespace)"
#define ELLIPSIS "..."
#define CALL "::operator()"

enum { MAX_KEPT_DEPTH = SHORT_NAME_BARE - 2, MIN_CUT_COLUMNS = 4 };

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
const char *short_name_after_return_type(const char *name) {
    const char *start = name;
    for (const char *next = name; *next;) {
        size_t length = atom_length(name, next);
        if (!length && *next == '(' && opens_arguments(name, next)) return start;
        const char *end = !length && (*next == '<' || *next == '(') ? closing(name, next) : next;
        if (!end) break;
        if (!length && *next == ' ') start = next + 1;
        next = length ? next + length : end + 1;
    }
    return name;
}

static char *without_types(const char *name) {
    char *whole = symbol_without_clone(name);
    char *collapsed = collapse(whole, (struct style){.keeps_brackets = true});
    char *result = memory_copy_string(short_name_after_return_type(collapsed));
    free(collapsed);
    free(whole);
    return result;
}

static char *bare_of(const char *name) {
    char *typeless = without_types(name);
    char *qualifiers = strrchr(typeless, ')');
    if (qualifiers && strncmp(qualifiers, ") const", strlen(") const")) == 0 && !strchr(qualifiers, ':'))
        qualifiers[1] = '\0';
    char *bare = collapse(typeless, (struct style){0});
    free(typeless);
    return bare;
}

static char *form_of_one(const char *name, int form) {
    if (form <= MAX_KEPT_DEPTH) return collapse(name, (struct style){MAX_KEPT_DEPTH - form, true, true});
    return form == SHORT_NAME_BARE ? bare_of(name) : without_types(name);
}

char *short_name_form(const char *name, int form) {
    struct memory_stream result;
    memory_stream_open(&result);
    for (;;) {
        const char *end = strstr(name, FOLDED_SEPARATOR);
        char *alias = end ? memory_format("%.*s", (int)(end - name), name) : memory_copy_string(name);
        char *shorter = form_of_one(alias, form);
        fprintf(result.file, "%s%s", shorter, end ? FOLDED_SEPARATOR : "");
        free(shorter);
        free(alias);
        if (!end) return memory_stream_close(&result);
        name = end + strlen(FOLDED_SEPARATOR);
    }
}

char *short_name_bare(const char *name) { return short_name_form(name, SHORT_NAME_BARE); }

static const char *last_component(const char *bare) {
    const char *last = bare + strlen(bare);
    while (last > bare && last[-1] != ':' && last[-1] != '.') last--;
    return last;
}

const char *short_name_unqualified(const char *bare) {
    const char *last = last_component(bare);
    return isalpha((unsigned char)*last) || *last == '_' || *last == '~' ? last : bare;
}

static char *fit_end(const char *name, size_t max_columns) {
    const char *tail = text_tail(name, max_columns - strlen(ELLIPSIS));
    const char *last = last_component(name);
    bool is_closure = *last == '{' || *last == '$'; // As gcc and clang name them.
    const char *own = is_closure ? last : short_name_unqualified(name);
    if (own == name || tail == name) return text_fit(name, max_columns);
    if (tail > own) return text_fit(own, max_columns);
    const char *scope = strchr(tail[-1] == ':' ? tail - 1 : tail, ':');
    char *marked = memory_format(ELLIPSIS "%s", scope ? scope + strspn(scope, ":") : tail);
    char *fitted = text_fit(marked, max_columns);
    free(marked);
    return fitted;
}

// A function object is known by its class, since all are called operator(): "{lambda#2}", "Less()".
static char *cut_one(const char *bare, size_t length, size_t max_columns) {
    char *name = memory_format("%.*s", (int)length, bare);
    if (length > strlen(CALL) && strcmp(name + length - strlen(CALL), CALL) == 0) {
        char *call = name + length - strlen(CALL);
        if (call[-1] == '}')
            *call = '\0';
        else if (text_width(name) > max_columns)
            memcpy(call, "()", sizeof "()");
    }
    char *fitted = text_width(name) > max_columns ? fit_end(name, max_columns) : text_escape(name);
    free(name);
    return fitted;
}

static size_t count_further_aliases(const char *name) {
    size_t count = 0;
    while ((name = strstr(name, FOLDED_SEPARATOR))) {
        name += strlen(FOLDED_SEPARATOR);
        count += *name == FOLDED_MORE ? strtoul(name + 1, NULL, 10) : 1;
    }
    return count;
}

char *short_name_cut(const char *bare, size_t max_columns) {
    const char *second = strstr(bare, FOLDED_SEPARATOR);
    if (!second || text_width(bare) <= max_columns) return cut_one(bare, strlen(bare), max_columns);
    char *more = memory_format(FOLDED_SEPARATOR "%c%zu", FOLDED_MORE, count_further_aliases(second));
    if (strlen(more) + MIN_CUT_COLUMNS > max_columns) *more = '\0';
    char *first = cut_one(bare, (size_t)(second - bare), max_columns - strlen(more));
    char *fitted = memory_format("%s%s", first, more);
    free(first);
    free(more);
    return fitted;
}

char *short_name_fit(const char *name, size_t max_columns) {
    char *shorter = memory_copy_string(name);
    for (int form = 0; form < SHORT_NAME_FORMS && text_width(shorter) > max_columns; form++) {
        free(shorter);
        shorter = short_name_form(name, form);
    }
    char *fitted =
        text_width(shorter) > max_columns ? short_name_cut(shorter, max_columns) : text_escape(shorter);
    free(shorter);
    return fitted;
}

// Where the argument or scope that holds `position` starts; NULL outside all brackets.
static const char *start_of_argument(const char *name, const char *position) {
    const char *start = NULL;
    for (const char *next = name; next < position;) {
        size_t atom = atom_length(name, next);
        if (!atom && (*next == '<' || *next == '(')) {
            const char *end = closing(name, next);
            if (end && end < position)
                next = end;
            else
                start = next + 1;
        } else if (!atom && start && (*next == ',' || *next == ':')) {
            start = next + 1;
        }
        next += atom ? atom : 1;
    }
    return start;
}

static const char *end_of_argument(const char *name, const char *next) {
    while (*next && !strchr(",>)", *next)) {
        size_t atom = atom_length(name, next);
        const char *end = !atom && (*next == '<' || *next == '(') ? closing(name, next) : NULL;
        next = end ? end + 1 : next + (atom ? atom : 1);
    }
    return next;
}

char *short_name_part_at(const char *name, size_t offset) {
    const char *position = name + offset, *start = start_of_argument(name, position);
    if (!start && (*position == '<' || *position == '(')) start = ++position;
    if (!start) {
        while (position > name && !strchr(" [)", position[-1])) position--;
        position += strspn(position, " [");
        size_t length = strcspn(position, "[]");
        return memory_format("%.*s", (int)(length - (position[length] == '[')), position);
    }
    start += strspn(start, " ");
    const char *end = end_of_argument(name, start);
    if (end == position && *end == ',') end = end_of_argument(name, end + 1); // Another list ends here.
    while (end > start && end[-1] == ' ') end--;
    char *argument =
        end > start ? memory_format("%.*s", (int)(end - start), start) : memory_copy_string("void");
    char *part = collapse(argument, (struct style){0});
    free(argument);
    return part;
}
