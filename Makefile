# `make` builds build/bin/tickprof and, in build/lib/tickprof, the libraries that it injects.
# packaging/rules.mk has install, uninstall, deb and dist.
VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g

COMMON_FLAGS := -std=c11 -D_GNU_SOURCE -Wall -Wextra -Iinclude -I. -MMD -MP
RUNNER_FLAGS := $(COMMON_FLAGS) -pthread -Irunner -isystem $(BUILD)/generated -DTICKPROF_VERSION='"$(VERSION)"'
# libunwind-generic is the remote API for the build's CPU. It loads libunwind.so, which has _Unwind_* functions of
# its own. libgcc_s comes before that, or they would replace gcc's in every library of the runner.
KEEP_LIBGCC := -Wl,--push-state,--no-as-needed,-lgcc_s,--pop-state
RUNNER_LIBS = -pthread -ldw -lelf -lsqlite3 -liberty -lxxhash $(KEEP_LIBGCC) -lunwind-generic -llzma -ljson-c $(DECODER_LIBS) -lprotobuf-c -lz -lm

# The CPU that the compiler builds for. Of the folders in an arch/, only this one's is compiled.
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
DECODER_LIBS_x86_64 := -lZydis
DECODER_LIBS := $(DECODER_LIBS_$(ARCH))
sources_in = $(sort $(shell find $(wildcard $(1)) -name '*.[cS]' \( ! -path '*/arch/*/*' -o -path '*/arch/$(ARCH)/*' \)))

RUNNER_SOURCES := $(call sources_in,runner common runtimes/*/reader)
PPROF_CODE := $(BUILD)/generated/pprof.pb-c.c
RUNNER_OBJECTS := $(RUNNER_SOURCES:%=$(BUILD)/runner/%.o) $(PPROF_CODE).o
RUNNER := $(BUILD)/bin/tickprof

.PHONY: all clean
all: $(RUNNER)

$(RUNNER): $(RUNNER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(RUNNER_LIBS)

$(BUILD)/runner/%.o: %
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) $(RUNNER_FLAGS) -c -o $@ $<

$(PPROF_CODE): runner/output/export/pprof.proto
	@mkdir -p $(@D)
	protoc --proto_path=$(<D) --c_out=$(@D) $<

$(PPROF_CODE).o: $(PPROF_CODE)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/runner/runner/output/export/pprof.c.o $(BUILD)/lint/runner/output/export/pprof.c.ok: $(PPROF_CODE)

include preload/rules.mk $(wildcard runner/*/rules.mk) packaging/rules.mk bench/rules.mk tests/rules.mk tests/fuzz/rules.mk tests/lint.mk

# -MMD does not see .incbin, and LTO would part it from the code that uses it.
$(BUILD)/runner/runner/output/html/html.c.o: RUNNER_FLAGS += -fno-lto
$(BUILD)/runner/runner/output/html/html.c.o: $(wildcard runner/output/html/page/*)

clean:
	rm -rf $(BUILD)

-include $(RUNNER_OBJECTS:.o=.d)
