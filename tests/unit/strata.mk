# test_strata links the heap library's sampling, built like the runner so that sanitizers see it.
$(BUILD)/tests/test_strata: $(BUILD)/tests/preload/strata.o
$(BUILD)/tests/test_strata.o $(BUILD)/lint/tests/unit/test_strata.c.ok: UNIT_FLAGS += -Ipreload

$(BUILD)/tests/preload/strata.o: preload/companions/heap/strata.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) $(COMMON_FLAGS) -Ipreload -c -o $@ $<

-include $(BUILD)/tests/preload/strata.d
