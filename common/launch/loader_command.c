#include "common/launch/loader_command.h"

#include "common/bare/bytes.h"

static bool takes_value(const char *option) {
    return text_equal(option, "library-path") || text_equal(option, "inhibit-rpath") ||
           text_equal(option, "audit") || text_equal(option, "preload") || text_equal(option, "argv0") ||
           text_after(option, "glibc-hwcaps-");
}

struct loader_command loader_command_parse(char *const *arguments) {
    struct loader_command command = {0};
    if (!arguments || !*arguments++) return command;
    for (const char *option; *arguments && (option = text_after(*arguments, "--"));) {
        arguments++;
        if (!*option) break;
        command.only_lists = text_after(option, "list");
        if (command.only_lists || text_equal(option, "verify")) return command;
        if (text_equal(option, "library-path")) command.library_path = *arguments;
        if (takes_value(option) && *arguments) arguments++;
    }
    command.program = *arguments;
    return command;
}
