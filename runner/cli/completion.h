// `tickprof __complete WORD...` tells a shell what can stand for the last WORD after `tickprof`. The scripts
// in packaging/completion/ call it. Each line is a candidate, perhaps with a tab and its description, or:
//
//   :keep TEXT   the candidates follow this beginning of the word
//   :command N   the Nth WORD begins another command
//   :files, :folders, :pids
//
// The shell picks the candidates that match. Only TEXT comes from the user, and it has no control character.
#ifndef TICKPROF_CLI_COMPLETION_H
#define TICKPROF_CLI_COMPLETION_H

#include <stddef.h>

#define COMPLETION_SUBCOMMAND "__complete"

void completion_print(char *const *words, size_t count);

#endif
