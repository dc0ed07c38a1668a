// json-c builds whole documents in memory, and an export can have millions of rows. So it encodes one text at
// a time, and the brackets around them are written here.
#include "output/json.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <json-c/json_object.h>
#include <stdlib.h>

struct json {
    FILE *out;
    enum json_style style;
    int depth;
    bool is_empty; // The innermost object or array, so far.
};

// Most text has nothing to escape, and is not worth the allocations of an encoder.
static bool is_plain(const char *text) {
    for (const unsigned char *next = (const unsigned char *)text; *next; next++)
        if (*next < ' ' || *next > '~' || *next == '"' || *next == '\\' || *next == '<') return false;
    return true;
}

static void write_encoded(struct json *json, const char *text) {
    size_t size;
    struct json_object *string = json_object_new_string(text);
    const char *encoded =
        string ? json_object_to_json_string_length(string, JSON_C_TO_STRING_NOSLASHESCAPE, &size) : NULL;
    if (!encoded) memory_exhausted();
    for (const char *next = encoded; next < encoded + size; next++)
        if (*next == '<' && json->style == JSON_IN_SCRIPT)
            fputs("\\u003c", json->out);
        else
            putc_unlocked(*next, json->out);
    json_object_put(string);
}

static void write_text(struct json *json, const char *text) {
    if (is_plain(text)) {
        putc_unlocked('"', json->out);
        fputs_unlocked(text, json->out);
        putc_unlocked('"', json->out);
        return;
    }
    char *safe = text_escape_for_json(text);
    write_encoded(json, safe);
    free(safe);
}

static void break_line(const struct json *json) {
    if (json->style == JSON_INDENTED) fprintf(json->out, "\n%*s", 2 * json->depth, "");
}

static FILE *begin_value(struct json *json, const char *name) {
    if (!json->is_empty) putc_unlocked(',', json->out);
    json->is_empty = false;
    if (json->depth) break_line(json);
    if (name) {
        write_text(json, name);
        fputs_unlocked(json->style == JSON_INDENTED ? ": " : ":", json->out);
    }
    return json->out;
}

static void open_bracket(struct json *json, const char *name, char bracket) {
    putc_unlocked(bracket, begin_value(json, name));
    json->depth++;
    json->is_empty = true;
}

static void close_bracket(struct json *json, char bracket) {
    if (json->is_empty && json->style == JSON_INDENTED) putc_unlocked('\n', json->out);
    json->depth--;
    json->is_empty = false;
    break_line(json);
    putc_unlocked(bracket, json->out);
}

struct json *json_start(FILE *out, enum json_style style) {
    struct json *json = memory_zeroed(1, sizeof *json);
    *json = (struct json){.out = out, .style = style, .is_empty = true};
    json_open_object(json, NULL);
    return json;
}

void json_finish(struct json *json) {
    json_close_object(json);
    break_line(json);
    free(json);
}

void json_open_object(struct json *json, const char *name) { open_bracket(json, name, '{'); }
void json_close_object(struct json *json) { close_bracket(json, '}'); }
void json_open_array(struct json *json, const char *name) { open_bracket(json, name, '['); }
void json_close_array(struct json *json) { close_bracket(json, ']'); }

void json_text(struct json *json, const char *name, const char *text) {
    begin_value(json, name);
    write_text(json, text);
}

void json_owned_text(struct json *json, const char *name, char *text) {
    json_text(json, name, text);
    free(text);
}

void json_name(struct json *json, const char *name, const char *text) {
    json_owned_text(json, name, text_escape(text));
}

void json_integer(struct json *json, const char *name, int64_t value) {
    fprintf(begin_value(json, name), "%" PRId64, value);
}

void json_decimal(struct json *json, const char *name, const char *digits) {
    fputs_unlocked(digits, begin_value(json, name));
}

void json_flag(struct json *json, const char *name, bool value) {
    fputs_unlocked(value ? "true" : "false", begin_value(json, name));
}

void json_null(struct json *json, const char *name) { fputs_unlocked("null", begin_value(json, name)); }
