// system and popen, which spawn their shell from inside libc.
#ifndef TICKPROF_HOOKS_SHELL_H
#define TICKPROF_HOOKS_SHELL_H

// In the child of a fork.
void hooks_reset_shell_state(void);

#endif
