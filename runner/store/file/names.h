// The names of profiles. The default ones, in the working directory, are tickprof-000.db, tickprof-001.db...
// The rank of a job has a tag after the number, as in tickprof-000.rank3of4.db.
#ifndef TICKPROF_STORE_FILE_NAMES_H
#define TICKPROF_STORE_FILE_NAMES_H

#include "base/error.h"
#include "base/vector.h"

#define NAMES_RANK_TAG ".rank"

// The name after the highest in use with this tag, which may be empty; the caller frees it. Another process
// may still take it first.
char *names_next(const char *tag, struct error *error);

// The name to use where `path` is taken, for `number` from 1 up: a later default name if it is one, and else
// run.saved.db, run.saved2.db... for run.db. Free it.
char *names_alternative(const char *path, unsigned number);

// The absolute path, without symbolic links as far as it exists. Free it.
char *names_resolve(const char *name);

// Of absolute paths: the folder of one, to free; and whether it is that folder or lies below it.
char *names_folder(const char *path);
bool names_is_within(const char *path, const char *folder);

// Adds the one that was modified last or, if that is a rank's, those of all ranks of its job.
bool names_newest(string_list *names, struct error *error);

#endif
