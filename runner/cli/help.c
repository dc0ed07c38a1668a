#include "cli/help.h"

#include "base/memory.h"
#include "cli/options.h"

#include <string.h>
#include <sys/param.h>

// Descriptions start GAP columns after the longest label, but no further right than this.
enum { GAP = 2, MAX_OPTION_COLUMN = 25, MAX_CHOICE_COLUMN = 14 };

struct row {
    char *label;
    const char *text;
};

typedef VECTOR(struct row) row_list;

// Puts `first` before the first line of the text, and `other` before each later one.
static void print_lines(FILE *out, const char *first, const char *other, const char *text) {
    for (const char *prefix = first; *text; prefix = other) {
        int length = (int)strcspn(text, "\n");
        fprintf(out, "%s%.*s\n", prefix, length, text);
        text += length + (text[length] == '\n');
    }
}

// Frees the rows. Without any, prints nothing.
static void print_section(FILE *out, const char *heading, row_list *rows, int max_column) {
    int column = 0;
    VECTOR_EACH (row, rows) column = MAX(column, MIN((int)strlen(row->label) + GAP, max_column));
    char *indent = memory_format("%*s", column, "");
    if (rows->count) fprintf(out, "\n%s:\n", heading);
    VECTOR_EACH (row, rows) {
        int width = (int)strlen(row->label);
        fprintf(out, "%s%s", row->label, width < column ? "" : "\n");
        print_lines(out, width < column ? indent + width : indent, indent, row->text);
        free(row->label);
    }
    free(indent);
    VECTOR_FREE(rows);
}

static char *label_option(const struct cli_option *option) {
    const char short_name[] = {'-', option->letter, ',', '\0'};
    return memory_format("  %3s --%s%s%s", option->letter ? short_name : "", option->name,
                         option->value_name ? " " : "", option->value_name ? option->value_name : "");
}

static void print_options(FILE *out, const option_list *options) {
    row_list rows = {0};
    VECTOR_EACH (option, options)
        if ((*option)->help) VECTOR_PUSH(&rows, {label_option(*option), (*option)->help});
    print_section(out, "Options", &rows, MAX_OPTION_COLUMN);
}

static void print_choices(FILE *out, const struct choices *choices) {
    if (!choices->heading) return;
    choice_list list = choices_list(choices);
    row_list rows = {0};
    VECTOR_EACH (choice, &list) VECTOR_PUSH(&rows, {memory_format("  %s", choice->name), choice->purpose});
    print_section(out, choices->heading, &rows, MAX_CHOICE_COLUMN);
    VECTOR_FREE(&list);
}

void help_print(FILE *out, const struct subcommand *subcommand) {
    print_lines(out, "Usage: tickprof ", "       tickprof ", subcommand->usage);
    fprintf(out, "\n%s\n", subcommand->description);

    bool is_overview = !subcommand->name;
    option_list options = options_list(subcommand->options);
    if (is_overview) print_choices(out, &subcommand->operands.choices);
    print_options(out, &options);
    VECTOR_EACH (option, &options) print_choices(out, &(*option)->values.choices);
    if (!is_overview) print_choices(out, &subcommand->operands.choices);
    VECTOR_FREE(&options);

    if (subcommand->remarks) fprintf(out, "\n%s\n", subcommand->remarks);
    print_lines(out, "\nExamples:\n  ", "  ", subcommand->examples);
}
