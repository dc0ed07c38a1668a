# test_pool_writer links the preload's side of a pool, built like the runner so that sanitizers see it.
POOL_WRITER_OBJECTS := $(patsubst %,$(BUILD)/tests/preload/%.o,base/state transport/pool transport/record transport/record_clock)

$(BUILD)/tests/test_pool_writer: $(POOL_WRITER_OBJECTS)
$(BUILD)/tests/test_pool_writer.o $(BUILD)/lint/tests/unit/test_pool_writer.c.ok: UNIT_FLAGS += -Ipreload

$(POOL_WRITER_OBJECTS): $(BUILD)/tests/preload/%.o: preload/%.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) $(COMMON_FLAGS) -Ipreload -c -o $@ $<

-include $(POOL_WRITER_OBJECTS:.o=.d)
