// Binds each hook of this folder to its name in binding/next.h.
#ifndef TICKPROF_HOOKS_TABLE_H
#define TICKPROF_HOOKS_TABLE_H

// For the constructor: adds the hooks as a layer of binding/redirect.h.
void table_add_hooks(void);

#endif
