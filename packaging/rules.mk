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
ZSTD_LIB = $(if $(filter /%,$(shell $(CC) -print-file-name=libzstd.a)),-lzstd)
BUNDLED_LIBS = $(filter-out $(GLIBC_LIBS) $(KEEP_LIBGCC),$(RUNNER_LIBS)) -lunwind -lbz2 $(ZSTD_LIB)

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
	@packaging/dist -no-pie -Wl,-Bstatic $(BUNDLED_LIBS) -Wl,-Bdynamic $(GLIBC_LIBS)
