#include "report/json.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static void write_plain(void *out, const char *bytes, size_t size) { fwrite_unlocked(bytes, 1, size, out); }

static void write_in_script(void *out, const char *bytes, size_t size) {
    for (size_t index = 0; index < size; index++)
        if (bytes[index] == '<')
            fputs("\\u003c", out);
        else
            fputc_unlocked(bytes[index], out);
}

yajl_gen json_start(FILE *out, enum json_style style) {
    yajl_gen json = yajl_gen_alloc(NULL);
    if (!json) abort();
    yajl_gen_config(json, yajl_gen_print_callback, style == JSON_IN_SCRIPT ? write_in_script : write_plain,
                    out);
    yajl_gen_config(json, yajl_gen_beautify, style == JSON_INDENTED);
    yajl_gen_config(json, yajl_gen_indent_string, "  ");
    yajl_gen_map_open(json);
    return json;
}

void json_finish(yajl_gen json) {
    yajl_gen_map_close(json);
    yajl_gen_free(json);
}

static yajl_gen named(yajl_gen json, const char *name) {
    if (name) yajl_gen_string(json, (const unsigned char *)name, strlen(name));
    return json;
}

void json_open_object(yajl_gen json, const char *name) { yajl_gen_map_open(named(json, name)); }
void json_close_object(yajl_gen json) { yajl_gen_map_close(json); }
void json_open_array(yajl_gen json, const char *name) { yajl_gen_array_open(named(json, name)); }
void json_close_array(yajl_gen json) { yajl_gen_array_close(json); }

void json_text(yajl_gen json, const char *name, const char *text) {
    char *safe = text_escape_for_json(text);
    yajl_gen_string(named(json, name), (const unsigned char *)safe, strlen(safe));
    free(safe);
}

void json_owned_text(yajl_gen json, const char *name, char *text) {
    json_text(json, name, text);
    free(text);
}

void json_integer(yajl_gen json, const char *name, int64_t value) {
    yajl_gen_integer(named(json, name), value);
}
void json_decimal(yajl_gen json, const char *name, const char *digits) {
    yajl_gen_number(named(json, name), digits, strlen(digits));
}
void json_flag(yajl_gen json, const char *name, bool value) { yajl_gen_bool(named(json, name), value); }
void json_null(yajl_gen json, const char *name) { yajl_gen_null(named(json, name)); }
