#include "cli/options.h"

#include "base/memory.h"
#include "cli/messages.h"

#include <dirent.h>
#include <getopt.h>
#include <string.h>

// getopt_long gives this plus its index for a long option, so that an error tells long from short.
enum { FIRST_LONG_CODE = 256 };

const struct cli_option option_help = {"help", 'h', .help = "show help"};

static void add_options(option_list *list, const struct cli_option *table) {
    for (const struct cli_option *option = table; option && (option->name || option->includes); option++) {
        if (option->includes)
            add_options(list, option->includes);
        else
            VECTOR_PUSH(list, option);
    }
}

option_list options_list(const struct cli_option *table) {
    option_list list = {0};
    add_options(&list, table);
    return list;
}

static bool add_folder(string_list *folders, const struct cli_option *option, const char *path) {
    DIR *folder = opendir(path);
    if (!folder) return cli_refuse("cannot read --%s '%s': %m", option->name, path);
    closedir(folder);
    VECTOR_PUSH(folders, memory_copy_string(path));
    return true;
}

bool option_apply(const struct cli_option *option, const char *value, void *settings) {
    void *field = (char *)settings + option->field.offset;
    switch (option->field.kind) {
    case FIELD_NONE: return option->take(settings, value);
    case FIELD_TRUE: *(bool *)field = true; break;
    case FIELD_FALSE: *(bool *)field = false; break;
    case FIELD_TEXT: *(const char **)field = value; break;
    case FIELD_FOLDERS: return add_folder(field, option, value);
    }
    return true;
}

// The caller frees it.
static struct option *list_long_options(const option_list *options) {
    struct option *list = memory_zeroed(options->count + 1, sizeof *list);
    for (size_t index = 0; index < options->count; index++) {
        const struct cli_option *option = options->items[index];
        list[index] = (struct option){option->name, option->value_name ? required_argument : no_argument,
                                      NULL, FIRST_LONG_CODE + (int)index};
    }
    return list;
}

// The caller frees it.
static char *list_letters(const option_list *options, bool stops_at_operand) {
    struct memory_stream letters;
    memory_stream_open(&letters);
    fputs(stops_at_operand ? "+:" : ":", letters.file);
    VECTOR_EACH (option, options)
        if ((*option)->letter)
            fprintf(letters.file, "%c%s", (*option)->letter, (*option)->value_name ? ":" : "");
    return memory_stream_close(&letters);
}

// NULL for getopt's codes of an error.
static const struct cli_option *find_by_code(const option_list *options, int code) {
    for (size_t index = 0; index < options->count; index++)
        if (code == FIRST_LONG_CODE + (int)index || code == options->items[index]->letter)
            return options->items[index];
    return NULL;
}

// `code` is ':' for a missing value, and '?' for all else.
static void explain_error(int code, char **words) {
    bool is_known_long = optopt >= FIRST_LONG_CODE, is_long = is_known_long || !optopt;
    const char short_option[] = {'-', (char)optopt, '\0'};
    const char *option = is_long ? words[optind - 1] : short_option;
    int length = (int)strcspn(option, is_long ? "=" : "");
    if (code == ':' || is_known_long)
        cli_message("option '%.*s' %s; see `tickprof %s --help`", length, option,
                    code == ':' ? "needs a value" : "takes no value", words[0]);
    else
        cli_message("unknown option '%.*s'; see `tickprof %s --help`", length, option, words[0]);
}

enum options_outcome options_parse(const struct subcommand *subcommand, char **words, void *settings,
                                   char ***operands) {
    option_list options = options_list(subcommand->options);
    VECTOR_PUSH(&options, &option_help);
    struct option *long_options = list_long_options(&options);
    char *letters = list_letters(&options, subcommand->operands.kind == VALUE_COMMAND);
    int count = 0, code;
    while (words[count]) count++;

    enum options_outcome outcome = OPTIONS_TAKEN;
    while (outcome == OPTIONS_TAKEN &&
           (code = getopt_long(count, words, letters, long_options, NULL)) != -1) {
        const struct cli_option *option = find_by_code(&options, code);
        if (!option) explain_error(code, words);
        if (option == &option_help)
            outcome = OPTIONS_ASK_FOR_HELP;
        else if (!option || !option_apply(option, optarg, settings))
            outcome = OPTIONS_REFUSED;
    }
    *operands = words + optind;
    free(letters);
    free(long_options);
    VECTOR_FREE(&options);
    return outcome;
}
