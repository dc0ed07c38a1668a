"""Builds a library for ctypes that drives the preload's Python sampler by itself."""

from harness import REPOSITORY

PRELOAD_PARTS = ["base/state.c", "base/thread_table.c", "binding/exports.c"]
PRELOAD_PARTS += ["handler/own_target.c", "handler/stack_copy.c"]


def build_driver(program, name):
    sources = sorted(REPOSITORY.glob("runtimes/python/guest/**/*.c"))
    sources += [REPOSITORY / "preload" / part for part in PRELOAD_PARTS]
    flags = ["-shared", "-fPIC", "-ftls-model=initial-exec", "-Wl,-Bsymbolic,-z,now"]
    return program(f"python/{name}", *sources, *flags, f"-I{REPOSITORY}/preload", f"-I{REPOSITORY}")
