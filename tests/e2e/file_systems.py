"""File systems that lack features, as tests/programs/file_system.c imitates them."""

import errno

FILE_SYSTEMS = {
    "local": {},
    "no locks": {"FS_LOCK_ERRNO": errno.ENOLCK},
    "no maps": {"FS_NO_MAPS": 1},
    "nothing": {"FS_LOCK_ERRNO": errno.ENOSYS, "FS_NO_MAPS": 1, "FS_PLAIN": 1},
}


def file_system(program, name="local", **settings):
    """The environment that puts tickprof on it."""
    library = program("file_system.c", "-shared", "-fPIC", name="file_system.so")
    settings |= FILE_SYSTEMS[name] | {"LD_PRELOAD": library, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    return {key: str(value) for key, value in settings.items()}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())
