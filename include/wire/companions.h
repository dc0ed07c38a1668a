// The companion libraries that the runner can have preloaded beside libtickprof.so. Each NAME is a folder of
// preload/companions/, is built as libtickprof-NAME.so, and exports tickprof_NAME_start (see host.h).
#ifndef TICKPROF_WIRE_COMPANIONS_H
#define TICKPROF_WIRE_COMPANIONS_H

// The hooks of a later one wrap those of an earlier one.
#define WIRE_COMPANIONS(X) X(waits) X(heap)

#define WIRE_COMPANION_ENUMERATOR(name) WIRE_COMPANION_##name,
enum wire_companion { WIRE_COMPANIONS(WIRE_COMPANION_ENUMERATOR) WIRE_COMPANION_COUNT };

#endif
