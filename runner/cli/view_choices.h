// Views, formats and keys as the choices of a command line.
#ifndef TICKPROF_CLI_VIEW_CHOICES_H
#define TICKPROF_CLI_VIEW_CHOICES_H

#include "cli/choices.h"
#include "output/request.h"

// `views` ends with a zeroed entry. A choice's code is its index there.
void view_choices_add_views(choice_list *list, const struct view *views);

void view_choices_add_keys(choice_list *list, unsigned keys);

// Each is the `list` of a `struct choices`. A code of the second is an `enum page_format`.
void view_choices_list_group_keys(choice_list *list);
void view_choices_list_table_formats(choice_list *list);

// For a word that is not among the choices, or NULL for a missing one. `kind` is "view" or "format". Returns
// the exit status.
int view_choices_fail(const struct choices *choices, const char *kind, const char *word);

#endif
