#include "cli/choices.h"

#include "base/memory.h"
#include "cli/messages.h"

#include <string.h>

choice_list choices_list(const struct choices *choices) {
    choice_list list = {0};
    for (const struct choice *choice = choices->table; choice && choice->name; choice++)
        VECTOR_PUSH(&list, *choice);
    if (choices->list) choices->list(&list);
    return list;
}

bool choices_find(const struct choices *choices, const char *name, struct choice *found) {
    choice_list list = choices_list(choices);
    bool is_found = false;
    VECTOR_EACH (choice, &list) {
        if (is_found || !name || strcasecmp(choice->name, name) != 0) continue;
        *found = *choice;
        is_found = true;
    }
    VECTOR_FREE(&list);
    return is_found;
}

char *choices_join(const struct choices *choices, const char *last_separator) {
    choice_list list = choices_list(choices);
    struct memory_stream text;
    memory_stream_open(&text);
    for (size_t index = 0; index < list.count; index++) {
        if (index) fputs(index + 1 < list.count ? ", " : last_separator, text.file);
        fputs(list.items[index].name, text.file);
    }
    VECTOR_FREE(&list);
    return memory_stream_close(&text);
}

bool choices_refuse(const struct choices *choices, const char *option, const char *name) {
    char *names = choices_join(choices, " or ");
    cli_message("%s takes %s, not '%s'", option, names, name);
    free(names);
    return false;
}
