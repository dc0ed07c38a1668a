# The programs that scripts/bench runs.
BENCH_SOURCES := $(wildcard bench/programs/*.c bench/programs/*.cc)
BENCH_FLAGS := -D_GNU_SOURCE -Wall -Wextra -Iinclude -I. -Itests/programs

.PHONY: bench-programs
bench-programs: $(patsubst bench/programs/%,$(BUILD)/bench/%,$(basename $(BENCH_SOURCES)))

$(BUILD)/bench/floor: BENCH_FLAGS += -shared -fPIC

$(BUILD)/bench/%: bench/programs/%.c bench/programs/usage.h
	@mkdir -p $(@D)
	$(CC) -O2 -g -pthread $(BENCH_FLAGS) -o $@ $<

$(BUILD)/bench/%: bench/programs/%.cc
	@mkdir -p $(@D)
	$(CXX) -O2 -g -pthread $(BENCH_FLAGS) -o $@ $< -ltbb
