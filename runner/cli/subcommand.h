// The one description of a subcommand, from which its parsing, its help and its completion follow.
#ifndef TICKPROF_CLI_SUBCOMMAND_H
#define TICKPROF_CLI_SUBCOMMAND_H

#include "cli/choices.h"

#include <stdbool.h>
#include <stddef.h>

// What the value of an option, or an operand, completes to.
struct values {
    enum value_kind {
        VALUE_PLAIN, // One of the choices, if there are any.
        VALUE_LIST,  // Choices with commas between them.
        VALUE_PAIR,  // A choice, "=" and free text.
        VALUE_FILE,  // Also a profile, which can have any name.
        VALUE_FOLDER,
        VALUE_PID,
        VALUE_COMMAND, // Another program's command line. Its first word ends tickprof's options.
    } kind;
    struct choices choices; // Of the operands, only the first has them.
};

// A member of a subcommand's settings. The SETS macros fill it in, and check the member's type.
struct option_field {
    enum { FIELD_NONE, FIELD_TRUE, FIELD_FALSE, FIELD_TEXT, FIELD_FOLDERS } kind;
    size_t offset;
};

#define OPTION_FIELD(kind, type, settings, member)                                                           \
    .field = {kind, _Generic(&((settings *)0)->member, __typeof__(type) * : offsetof(settings, member))}
#define SETS_TRUE(settings, member) OPTION_FIELD(FIELD_TRUE, bool, settings, member)
#define SETS_FALSE(settings, member) OPTION_FIELD(FIELD_FALSE, bool, settings, member)
#define SETS_TEXT(settings, member) OPTION_FIELD(FIELD_TEXT, const char *, settings, member)

// Adds the value to a list each time, if it is a folder that can be read.
#define ADDS_FOLDER(settings, member)                                                                        \
    .value_name = "DIR", .values.kind = VALUE_FOLDER,                                                        \
    OPTION_FIELD(FIELD_FOLDERS, string_list, settings, member)

// A table of these ends with a zeroed entry.
struct cli_option {
    const char *name;       // Without the dashes.
    char letter;            // Or 0.
    const char *value_name; // NULL if it takes no value.
    const char *help;       // A newline starts another line. NULL hides the option.
    struct values values;

    // An option sets a field, or has a function that takes it. That returns false after an error message,
    // and may keep `value`.
    struct option_field field;
    bool (*take)(void *settings, const char *value);

    const struct cli_option *includes; // Instead of all the above: a table whose options stand here.
};

struct subcommand {
    const char *name, *purpose; // NULL for the program as a whole.

    const char *usage;       // What follows "tickprof ", a line for each form.
    const char *description; // Before the options in the help.
    const char *remarks;     // After them; or NULL.
    const char *examples;    // A line each.

    const struct cli_option *options; // May be NULL. -h and --help need no entry.
    struct values operands;

    // The options are applied to a copy of `defaults`, which `run` gets with the operands, ended by NULL.
    // `run` returns the exit status. `release`, if any, frees what the settings hold, even if nothing ran.
    const void *defaults;
    size_t settings_size;
    int (*run)(void *settings, char **operands);
    void (*release)(void *settings);
};

// The type of a subcommand's settings, and an initializer for them.
#define SETTINGS(type, ...) .defaults = &(const type){__VA_ARGS__}, .settings_size = sizeof(type)

#endif
