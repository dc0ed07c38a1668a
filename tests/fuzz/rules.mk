# Each tests/fuzz/fuzz_NAME.c is a libFuzzer target. `make fuzz` runs them all for a few seconds from a fixed
# seed. To search in earnest: make fuzz-NAME FUZZ_SECONDS=600 FUZZ_SEED=0
# A target's words are in fuzz_NAME.dict, if it has one. A failing input is kept in $(BUILD)/fuzz.
FUZZ_SECONDS ?= 3
FUZZ_SEED ?= 1
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_FLAGS := -O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
UNFUZZED_SOURCES := $(call sources_in,$(addprefix runner/,cli doctor output query))
FUZZED_OBJECTS := $(patsubst %,$(BUILD)/fuzz/%.o,$(filter-out $(UNFUZZED_SOURCES),$(RUNNER_SOURCES)))
FUZZ_PROGRAMS := $(FUZZ_NAMES:%=$(BUILD)/fuzz/fuzz_%)

$(BUILD)/fuzz/%.o: %
	@mkdir -p $(@D)
	clang $(CPPFLAGS) $(FUZZ_FLAGS) $(RUNNER_FLAGS) -c -o $@ $<

$(FUZZ_PROGRAMS): $(BUILD)/fuzz/%: $(BUILD)/fuzz/tests/fuzz/%.c.o $(FUZZED_OBJECTS)
	clang $(FUZZ_FLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(RUNNER_LIBS)

.PHONY: fuzz $(FUZZ_NAMES:%=fuzz-%)
fuzz: $(FUZZ_NAMES:%=fuzz-%)

$(FUZZ_NAMES:%=fuzz-%): fuzz-%: $(BUILD)/fuzz/fuzz_%
	$< -seed=$(FUZZ_SEED) -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_final_stats=1 -len_control=0 -max_len=1024 \
		$(addprefix -dict=,$(wildcard tests/fuzz/fuzz_$*.dict)) -artifact_prefix=$<- >$<.log 2>&1 \
		|| { tail -n 80 $<.log; exit 1; }
	@echo "$*: $$(sed -n "s/.*executed_units: *//p" $<.log) inputs passed"

-include $(FUZZED_OBJECTS:.o=.d) $(FUZZ_NAMES:%=$(BUILD)/fuzz/tests/fuzz/fuzz_%.c.d)
