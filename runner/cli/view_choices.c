#include "cli/view_choices.h"

#include "base/memory.h"
#include "base/nearest.h"
#include "cli/messages.h"

void view_choices_add_views(choice_list *list, const struct view *views) {
    for (const struct view *view = views; view->name; view++)
        VECTOR_PUSH(list, {view->name, view->purpose, (int)(view - views), view->traits & VIEW_OF_FUNCTION});
}

void view_choices_add_keys(choice_list *list, unsigned keys) {
    KEYS_EACH (key, keys) VECTOR_PUSH(list, {.name = key_name(key)});
}

void view_choices_list_group_keys(choice_list *list) { view_choices_add_keys(list, KEYS_OF_GROUPS); }

void view_choices_list_table_formats(choice_list *list) {
    VECTOR_PUSH(list, {"text", .code = PAGE_TEXT});
    VECTOR_PUSH(list, {"csv", .code = PAGE_CSV});
    VECTOR_PUSH(list, {"json", .code = PAGE_JSON});
}

int view_choices_fail(const struct choices *choices, const char *kind, const char *word) {
    choice_list list = choices_list(choices);
    string_list known = {0};
    VECTOR_EACH (choice, &list) VECTOR_PUSH(&known, memory_copy_string(choice->name));
    char *names = choices_join(choices, ", "), *nearest = nearest_phrase(word ? word : "", &known);
    int status = word ? cli_fail("unknown %s '%s'; the %ss are: %s%s", kind, word, kind, names, nearest)
                      : cli_fail("export needs --%s; the %ss are: %s", kind, kind, names);
    free(nearest);
    free(names);
    string_list_free(&known);
    VECTOR_FREE(&list);
    return status;
}
