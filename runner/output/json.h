// JSON that is written as it is made. Each call takes the member's name, or NULL inside an array. Text
// becomes valid and harmless as by text_escape_for_json. A failed write is left in the stream.
#ifndef TICKPROF_OUTPUT_JSON_H
#define TICKPROF_OUTPUT_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json;

enum json_style {
    JSON_COMPACT,
    JSON_INDENTED,
    JSON_IN_SCRIPT, // Compact, and without a '<' that could end an HTML element.
};

// Opens the outermost object, which json_finish closes.
struct json *json_start(FILE *out, enum json_style style);
void json_finish(struct json *json);

void json_open_object(struct json *json, const char *name);
void json_close_object(struct json *json);
void json_open_array(struct json *json, const char *name);
void json_close_array(struct json *json);

void json_text(struct json *json, const char *name, const char *text);
void json_owned_text(struct json *json, const char *name, char *text); // Frees it.
void json_name(struct json *json, const char *name, const char *text); // On one line, as by text_escape.
void json_integer(struct json *json, const char *name, int64_t value);
void json_decimal(struct json *json, const char *name, const char *digits);
void json_flag(struct json *json, const char *name, bool value);
void json_null(struct json *json, const char *name);

#endif
