// The exec family. Inside libc its members reach execve without passing a hook, so each needs one.
#ifndef TICKPROF_HOOKS_EXEC_H
#define TICKPROF_HOOKS_EXEC_H

int hooks_execve(const char *path, char *const *arguments, char *const *environment);
int hooks_execveat(int directory, const char *path, char *const *arguments, char *const *environment,
                   int flags);

#endif
