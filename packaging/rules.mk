# install, uninstall, deb and dist; see docs/install.md.
PREFIX ?= /usr/local
MAINTAINER ?= The tickprof authors <maintainers@tickprof.invalid>

# Packages ship this object and link their runner from it, so that it is sure to serve for relinking.
RUNNER_OBJECT := $(BUILD)/package/runner.o

$(RUNNER_OBJECT): $(RUNNER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(if $(filter -flto%,$(CFLAGS)),-flinker-output=nolto-rel) -r -nostdlib -Wl,-S -o $@ $^

# libdw.a needs bzip2 and, from elfutils 0.189, zstd. libunwind-generic.a needs one object of libunwind.a.
GLIBC_LIBS := -pthread -lm
has_archive = $(filter /%,$(shell $(CC) -print-file-name=$(1:-l%=lib%.a)))
ZSTD_LIB = $(if $(call has_archive,-lzstd),-lzstd)
# Debian has no archive of Zydis, so the tarball carries the shared library. DT_RPATH, unlike DT_RUNPATH, also serves
# what that needs in turn, and goes before an LD_LIBRARY_PATH that is meant for the profiled program.
CARRIED_LIBS = $(foreach library,$(DECODER_LIBS),$(if $(call has_archive,$(library)),,$(library)))
CARRIED_PATH := '-Wl,--disable-new-dtags,-rpath,$$ORIGIN/../lib/tickprof'
BUNDLED_LIBS = $(filter-out $(GLIBC_LIBS) $(KEEP_LIBGCC) $(CARRIED_LIBS),$(RUNNER_LIBS)) -lunwind -lbz2 $(ZSTD_LIB)

# Values reach the scripts through the environment, where a space or a quote does no harm.
.PHONY: install uninstall deb dist
install uninstall deb dist: export TICKPROF_BUILD = $(BUILD)
install uninstall: export TICKPROF_PREFIX = $(PREFIX)
install uninstall: export TICKPROF_DESTDIR = $(DESTDIR)
deb dist: export TICKPROF_VERSION = $(VERSION)
deb dist: export TICKPROF_LINKER = $(CC) $(LDFLAGS)
deb: export TICKPROF_MAINTAINER = $(MAINTAINER)

install: all
	@packaging/install

uninstall:
	@packaging/uninstall

deb: all $(RUNNER_OBJECT)
	@packaging/deb $(RUNNER_LIBS)

# Debian's libunwind archives are not position-independent.
dist: all $(RUNNER_OBJECT)
	@packaging/dist -no-pie -Wl,-Bstatic $(BUNDLED_LIBS) -Wl,-Bdynamic $(CARRIED_LIBS) $(CARRIED_PATH) $(GLIBC_LIBS)
