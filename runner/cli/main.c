// Picks the subcommand and runs it. The profiled program inherits this process's signal dispositions and
// mask, environment and descriptors, so nothing here may change them.
#include "base/memory.h"
#include "cli/completion.h"
#include "cli/help.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/program.h"
#include "cli/vtune.h"

#include <string.h>

static int print_help(const struct subcommand *subcommand) {
    help_print(stdout, subcommand);
    return output_finish(stdout, NULL);
}

static int fail_unknown(const char *word) {
    if (*word == '-') return cli_fail("unknown option '%s'; see `tickprof --help`", word);
    return cli_fail(
        "unknown subcommand '%s'; see `tickprof --help`, or profile it with `tickprof record -- %s`", word,
        word);
}

// `words` starts with the subcommand's name and ends with NULL.
static int run_subcommand(char **words) {
    const struct subcommand *subcommand = program_find_subcommand(words[0]);
    if (!subcommand) return fail_unknown(words[0]);
    void *settings =
        subcommand->defaults ? memory_copy(subcommand->defaults, subcommand->settings_size) : NULL;
    char **operands;
    int status = EXIT_TICKPROF_FAILED;
    switch (options_parse(subcommand, words, settings, &operands)) {
    case OPTIONS_TAKEN: status = subcommand->run(settings, operands); break;
    case OPTIONS_ASK_FOR_HELP: status = print_help(subcommand); break;
    case OPTIONS_REFUSED: break;
    }
    if (subcommand->release) subcommand->release(settings);
    free(settings);
    return status;
}

static int run_as_vtune(char **words) {
    string_list line = {0};
    int status = vtune_translate(words, &line) ? run_subcommand(line.items) : EXIT_TICKPROF_FAILED;
    string_list_free(&line);
    return status;
}

int main(int argc, char **argv) {
    cli_watch_memory();
    if (argc < 2) {
        help_print(stderr, &program_overview);
        return EXIT_TICKPROF_FAILED;
    }
    const char *word = argv[1];
    if (strcmp(word, "help") == 0)
        return argc > 2 ? run_subcommand((char *[]){argv[2], "--help", NULL}) : print_help(&program_overview);

    struct program_settings settings = {0};
    if (strcmp(word, COMPLETION_SUBCOMMAND) == 0)
        completion_print(argv + 2, (size_t)argc - 2);
    else if (!program_take_option(word, &settings))
        return vtune_is_option(word) ? run_as_vtune(argv + 1) : run_subcommand(argv + 1);
    if (settings.wants_help) help_print(stdout, &program_overview);
    if (settings.wants_version) puts("tickprof " TICKPROF_VERSION);
    return output_finish(stdout, NULL);
}
