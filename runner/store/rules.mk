# -MMD does not see .incbin, and LTO would part it from the code that uses it.
$(BUILD)/runner/runner/store/format.c.o: RUNNER_FLAGS += -fno-lto
$(BUILD)/runner/runner/store/format.c.o $(BUILD)/fuzz/runner/store/format.c.o: runner/store/schema.sql
