#include "model/commands.h"

#include "base/command_line.h"
#include "base/memory.h"
#include "common/launch/loader_command.h"

#include <string.h>

char *command_name_of_path(const char *path) {
    const char *slash = *path == '[' ? NULL : strrchr(path, '/'); // "[kworker/0:1]" is no path.
    return memory_copy_string(slash && slash[1] ? slash + 1 : path);
}

char *command_name(const char *path, char *const *arguments) {
    bool is_loader =
        strcmp(basename(path), "ld.so") == 0 || strstr(basename(path), "ld-linux") == basename(path);
    const char *program = is_loader ? loader_command_parse(arguments).program : NULL;
    return command_name_of_path(program ? program : path);
}

// Ends with NULL. Free only the array.
static char **split_arguments(const struct program_event *program) {
    VECTOR(char *) words = {0};
    for (size_t offset = 0; offset < program->arguments_size;
         offset += strlen(program->arguments + offset) + 1)
        VECTOR_PUSH(&words, (char *)program->arguments + offset);
    VECTOR_PUSH(&words, NULL);
    return words.items;
}

char *command_name_of_event(const struct program_event *program) {
    char **arguments = split_arguments(program), *name = command_name(program->path, arguments);
    free(arguments);
    return name;
}

char *command_line_of_event(const struct program_event *program) {
    if (!program->arguments_size && *program->path == '[') return memory_copy_string(program->path);
    char **arguments = split_arguments(program);
    char *words = command_line_join(*arguments ? arguments : (char *[]){(char *)program->path, NULL});
    char *line = memory_format("%s%s", words, program->arguments_cut ? " ..." : "");
    free(words);
    free(arguments);
    return line;
}
