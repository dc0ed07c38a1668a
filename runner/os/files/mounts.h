// Tells a local disk or memory, which always answers, from a file system that may depend on a server.
#ifndef TICKPROF_OS_FILES_MOUNTS_H
#define TICKPROF_OS_FILES_MOUNTS_H

#include "os/files/status.h"

// False when in doubt, as for an overlay, whose layers may be anywhere. Not thread-safe.
bool mounts_is_local(const struct file_status *status);

#endif
