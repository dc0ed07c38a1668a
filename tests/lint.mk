# `make -j lint` checks all sources. Each C file has a stamp, so only what changed is checked again.
find_sources = $(sort $(shell find $(wildcard bench common include preload runner runtimes scripts tests) -name node_modules -prune -o -name '$(1)' -print))

LINT_COMPILED := $(call find_sources,*.c) $(call find_sources,*.cc)
# scripts/test fetches the headers of those.
LINT_SKIPPED := $(if $(wildcard $(BUILD)/itt),,tests/programs/itt/client.c tests/programs/itt/sync.c)
LINT_STAMPS := $(patsubst %,$(BUILD)/lint/%.ok,$(filter-out $(LINT_SKIPPED),$(LINT_COMPILED)))
LINT_SHELL := $(shell grep -lE -d skip '^.(!/.*sh$$| shellcheck shell=)' .ci/run scripts/* scripts/*/* packaging/* packaging/*/*)
LINT_PYTHON := $(call find_sources,*.py) $(shell grep -l -d skip '^.!/.*python' scripts/*)
LINT_TYPED_PYTHON := $(filter-out tests/%,$(LINT_PYTHON))

# The most specific pattern wins.
$(BUILD)/lint/%: LINT_FLAGS = $(RUNNER_FLAGS)
$(BUILD)/lint/preload/%: LINT_FLAGS = $(PRELOAD_FLAGS) -Ipreload
$(BUILD)/lint/preload/placed/%: LINT_FLAGS = $(PRELOAD_FLAGS) $(PLACED_FLAGS) -Ipreload
$(BUILD)/lint/runtimes/%: LINT_FLAGS = $(if $(findstring /reader/,$<),$(RUNNER_FLAGS),$(PRELOAD_FLAGS) -Ipreload)
$(BUILD)/lint/bench/%: LINT_FLAGS = $(BENCH_FLAGS)
$(BUILD)/lint/tests/unit/%: LINT_FLAGS = $(UNIT_FLAGS)
$(BUILD)/lint/tests/programs/%: LINT_FLAGS = -D_GNU_SOURCE -Wall -Wextra -Iinclude -I. -Itests/programs
$(BUILD)/lint/tests/programs/python/%: LINT_FLAGS = -D_GNU_SOURCE -Wall -Wextra -Iinclude -I. -Ipreload
$(BUILD)/lint/tests/programs/java/%: LINT_FLAGS = -Wall -Wextra $(addprefix -isystem /usr/lib/jvm/default-java/,include include/linux)
$(BUILD)/lint/tests/programs/mpi/%: LINT_FLAGS = -D_GNU_SOURCE -Wall -Wextra -Itests/programs -isystem /usr/include/x86_64-linux-gnu/mpich
$(BUILD)/lint/tests/programs/itt/%: LINT_FLAGS = -D_GNU_SOURCE -Wall -Wextra -fopenmp -Itests/programs -isystem $(BUILD)/itt/include
$(BUILD)/lint/tests/programs/threading/%.cc.ok: LINT_FLAGS = -std=c++20 -Wall -Wextra -Itests/programs
$(BUILD)/lint/tests/gauntlet/%: LINT_FLAGS = -Wall -Wextra
$(BUILD)/lint/tests/gauntlet/%.cc.ok $(BUILD)/lint/tests/programs/allocators/%.cc.ok: LINT_FLAGS = -std=c++17 -fsized-deallocation -Wall -Wextra
LINT_COMMAND_FLAGS = $(filter-out -MMD -MP $(if $(filter %.cc,$<),-std=c11),$(LINT_FLAGS)) -Werror
# How far the analyzer searches each function. This is clang's own default; 5000 is seven times as quick.
ANALYZER_NODES ?= 225000

.PHONY: lint lint-c lint-format lint-shell lint-python lint-page
lint: lint-format lint-shell lint-python lint-page lint-c

lint-c: $(LINT_STAMPS)

# gcc finds some faults only while it optimises. clang's warnings come through clang-tidy.
$(LINT_STAMPS): $(BUILD)/lint/%.ok: % .clang-tidy $(call find_sources,.clang-tidy)
	@mkdir -p $(@D)
	gcc $(LINT_COMMAND_FLAGS) -O2 -MMD -MP -MF $(@:.ok=.d) -MT $@ -S -o /dev/null $<
	clang-tidy --quiet $< -- $(LINT_COMMAND_FLAGS) -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)
	@touch $@

lint-format:
	clang-format --dry-run -Werror $(LINT_COMPILED) $(call find_sources,*.h)

lint-shell:
	shellcheck --external-sources $(LINT_SHELL)

lint-python:
	flake8 $(LINT_PYTHON)
	$(if $(LINT_TYPED_PYTHON),mypy --strict --scripts-are-modules $(LINT_TYPED_PYTHON))

# A Node.js that is not Debian's does not find Debian's modules by itself.
lint-page:
	NODE_PATH=/usr/share/nodejs eslint --format unix runner/output/html/page tests/consumers/*.js
	tsc --project runner/output/html/page/jsconfig.json

-include $(LINT_STAMPS:.ok=.d)
