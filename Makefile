# `make` builds build/bin/tickprof and, in build/lib/tickprof, the libraries that it injects.
# packaging/rules.mk has install, uninstall, deb and dist.
VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g

COMMON_FLAGS := -std=c11 -D_GNU_SOURCE -Wall -Wextra -Iinclude -MMD -MP
RUNNER_FLAGS := $(COMMON_FLAGS) -pthread -Irunner -I. -isystem $(BUILD)/generated -DTICKPROF_VERSION='"$(VERSION)"'
RUNNER_LIBS := -pthread -ldw -lelf -lsqlite3 -liberty -lxxhash -llzma -lyajl -lcapstone -lprotobuf-c -lz -lm

# The preload calls no function that another library could have replaced, so the compiler must add no call.
PRELOAD_FLAGS := $(COMMON_FLAGS) -O2 -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-builtin \
	-fno-delete-null-pointer-checks -fno-stack-protector -U_FORTIFY_SOURCE -fasynchronous-unwind-tables -fno-lto
# Each segment costs every process a mapping and a page fault, so code and constants share one.
PRELOAD_LINK := -shared -Wl,-z,now,-z,initfirst,-z,nodelete,-z,defs,-z,noexecstack,-z,noseparate-code,--build-id \
	-Wl,--version-script=preload/exports.map

# The runner starts the main program by the same rules as the preload starts the others.
SHARED_SOURCES := $(wildcard preload/launch/*.c)
RUNNER_SOURCES := $(wildcard runner/*/*.c) $(SHARED_SOURCES)
PRELOAD_SOURCES := $(wildcard preload/*.[cS] $(patsubst %,preload/%/*.[cS],binding handler hooks runtimes)) $(SHARED_SOURCES)
PPROF_CODE := $(BUILD)/generated/pprof.pb-c.c
RUNNER_OBJECTS := $(RUNNER_SOURCES:%=$(BUILD)/runner/%.o) $(PPROF_CODE).o
PRELOAD_OBJECTS := $(PRELOAD_SOURCES:%=$(BUILD)/preload/%.o)

RUNNER := $(BUILD)/bin/tickprof
PRELOAD := $(BUILD)/lib/tickprof/libtickprof.so

.PHONY: all clean
all: $(RUNNER) $(PRELOAD)

$(RUNNER): $(RUNNER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(RUNNER_LIBS)

$(PRELOAD): $(PRELOAD_OBJECTS) preload/exports.map
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $(PRELOAD_LINK) -o $@ $(PRELOAD_OBJECTS)

$(BUILD)/runner/%.o: %
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) $(RUNNER_FLAGS) -c -o $@ $<

$(PPROF_CODE): runner/export/pprof.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(PPROF_CODE).o: $(PPROF_CODE)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/runner/runner/export/pprof.c.o $(BUILD)/lint/runner/export/pprof.c.ok: $(PPROF_CODE)

$(BUILD)/preload/%.o: %
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(PRELOAD_FLAGS) -Ipreload -c -o $@ $<

include $(wildcard preload/*/rules.mk) packaging/rules.mk bench/rules.mk tests/rules.mk tests/fuzz/rules.mk tests/lint.mk

# -MMD does not see .incbin, and LTO would part it from the code that uses it.
$(BUILD)/runner/runner/store/format.c.o $(BUILD)/runner/runner/html/html.c.o: RUNNER_FLAGS += -fno-lto
$(BUILD)/runner/runner/store/format.c.o: runner/store/schema.sql
$(BUILD)/runner/runner/html/html.c.o: $(wildcard runner/html/page/*)

clean:
	rm -rf $(BUILD)

-include $(RUNNER_OBJECTS:.o=.d) $(PRELOAD_OBJECTS:.o=.d)
