// What dpkg's database says of installed files.
#ifndef TICKPROF_OS_PACKAGES_H
#define TICKPROF_OS_PACKAGES_H

// The name that the debug package for an installed file has on Debian and Ubuntu, or NULL where the file is
// of no package. The caller frees it.
char *packages_debug_package_of(const char *path);

#endif
