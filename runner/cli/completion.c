#include "cli/completion.h"

#include "cli/options.h"
#include "cli/program.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

// What the words before the last one come to.
struct position {
    const struct cli_option *awaiting; // The option whose value is next, or NULL.
    bool options_ended;
    size_t operand_count, first_operand; // The second is an index of a word.
};

static void print_candidate(const char *prefix, const char *name, const char *suffix, const char *purpose) {
    printf("%s%s%s%s", prefix, name, suffix, purpose ? "\t" : "");
    for (; purpose && *purpose; purpose++) putchar(*purpose == '\n' ? ' ' : *purpose);
    putchar('\n');
}

static void print_options(const option_list *options) {
    VECTOR_EACH (entry, options) {
        const struct cli_option *option = *entry;
        if (!option->help) continue;
        if (option->letter) print_candidate("-", (char[]){option->letter, '\0'}, "", option->help);
        print_candidate("--", option->name, "", option->help);
    }
}

static void print_choices(const struct choices *choices, const char *suffix) {
    choice_list list = choices_list(choices);
    VECTOR_EACH (choice, &list) print_candidate("", choice->name, suffix, choice->purpose);
    VECTOR_FREE(&list);
}

static void print_kind(enum value_kind kind) {
    if (kind == VALUE_FILE) puts(":files");
    if (kind == VALUE_FOLDER) puts(":folders");
    if (kind == VALUE_PID) puts(":pids");
}

// `value` is the end of `word`.
static void print_values(const struct values *values, const char *word, const char *value) {
    if (values->kind == VALUE_PAIR && strchr(value, '=')) return;
    const char *comma = values->kind == VALUE_LIST ? strrchr(value, ',') : NULL;
    const char *start = comma ? comma + 1 + strspn(comma + 1, " ") : value;
    for (const char *kept = word; kept < start; kept++)
        if (iscntrl((unsigned char)*kept))
            return; // After a newline, the user's text would pose as a line of ours.
    printf(":keep %.*s\n", (int)(start - word), word);
    print_choices(&values->choices, values->kind == VALUE_PAIR ? "=" : "");
    print_kind(values->kind);
}

// As getopt_long does: by its whole name, or by a beginning that no other option has.
static const struct cli_option *find_long(const option_list *options, const char *name) {
    size_t length = strcspn(name, "="), match_count = 0;
    const struct cli_option *match = NULL;
    VECTOR_EACH (option, options) {
        if (strncmp((*option)->name, name, length) != 0) continue;
        if (!(*option)->name[length]) return *option;
        match = *option;
        match_count++;
    }
    return match_count == 1 ? match : NULL;
}

// For a word such as --output or -qo, the option that takes the next word as its value; or NULL.
static const struct cli_option *find_awaiting(const option_list *options, const char *word) {
    if (word[1] == '-') {
        const struct cli_option *option = find_long(options, word + 2);
        return option && option->value_name && !strchr(word, '=') ? option : NULL;
    }
    for (const char *letter = word + 1; *letter; letter++)
        VECTOR_EACH (option, options)
            if ((*option)->letter == *letter && (*option)->value_name) return letter[1] ? NULL : *option;
    return NULL;
}

static struct position find_position(const struct subcommand *subcommand, const option_list *options,
                                     char *const *words, size_t count) {
    struct position position = {.first_operand = count - 1};
    for (size_t index = 1; index < count - 1; index++) {
        const char *word = words[index];
        if (position.awaiting) {
            position.awaiting = NULL;
        } else if (position.options_ended || word[0] != '-' || !word[1]) {
            if (!position.operand_count++) position.first_operand = index;
            position.options_ended |= subcommand->operands.kind == VALUE_COMMAND;
        } else if (strcmp(word, "--") == 0) {
            position.options_ended = true;
        } else {
            position.awaiting = find_awaiting(options, word);
        }
    }
    return position;
}

static void print_operands(const struct values *operands, const struct position *position,
                           char *const *words) {
    struct choice first;
    if (operands->kind == VALUE_COMMAND) printf(":command %zu\n", position->first_operand + 1);
    if (position->operand_count == 0) print_choices(&operands->choices, "");
    if (position->operand_count == 1 &&
        choices_find(&operands->choices, words[position->first_operand], &first) && first.needs_name)
        return;
    print_kind(operands->kind);
}

static void complete_subcommand(const struct subcommand *subcommand, char *const *words, size_t count) {
    option_list options = options_list(subcommand->options);
    VECTOR_PUSH(&options, &option_help);
    struct position position = find_position(subcommand, &options, words, count);
    const char *word = words[count - 1], *equals = strchr(word, '=');
    if (position.awaiting) {
        print_values(&position.awaiting->values, word, word);
    } else if (position.options_ended || word[0] != '-') {
        print_operands(&subcommand->operands, &position, words);
    } else if (word[1] == '-' && equals) {
        const struct cli_option *option = find_long(&options, word + 2);
        if (option && option->value_name) print_values(&option->values, word, equals + 1);
    } else {
        print_options(&options);
    }
    VECTOR_FREE(&options);
}

static void complete_program(const char *word) {
    option_list options = options_list(program_overview.options);
    if (*word == '-')
        print_options(&options);
    else
        print_choices(&program_overview.operands.choices, "");
    VECTOR_FREE(&options);
}

// VTune's options are not completed, but the command after them is.
static void complete_vtune(char *const *words, size_t count) {
    for (size_t index = 1; index < count - 1; index++) {
        if (strcmp(words[index], "--") != 0) continue;
        printf(":command %zu\n", index + 2);
        return;
    }
    print_kind(VALUE_FILE);
}

void completion_print(char *const *words, size_t count) {
    if (!count) return;
    const struct subcommand *subcommand = program_find_subcommand(words[0]);
    if (count == 1 || (count == 2 && strcmp(words[0], "help") == 0))
        complete_program(words[count - 1]);
    else if (words[0][0] == '-')
        complete_vtune(words, count);
    else if (subcommand)
        complete_subcommand(subcommand, words, count);
}
