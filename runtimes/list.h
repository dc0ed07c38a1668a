// The language runtimes whose frames tickprof reads. Each NAME is a folder here.
#ifndef TICKPROF_RUNTIMES_LIST_H
#define TICKPROF_RUNTIMES_LIST_H

#define RUNTIMES(X) X(java) X(python) X(node)

#define RUNTIME_ENUMERATOR(name) RUNTIME_##name,
enum runtime_id { RUNTIMES(RUNTIME_ENUMERATOR) RUNTIME_COUNT };

#endif
