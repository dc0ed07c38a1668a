# The hooks of --collect threading. They wrap the preload's.
WAITS_OBJECTS := $(patsubst %,$(BUILD)/preload/%.o,$(wildcard preload/waits/*.c preload/waits/*.S))
WAITS_LIBRARY := $(BUILD)/lib/tickprof/libtickprof-waits.so

all: $(WAITS_LIBRARY)

$(WAITS_LIBRARY): $(WAITS_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -Wl,-z,now,-z,nodelete,-z,defs,-z,noexecstack,--build-id -o $@ $(WAITS_OBJECTS)

-include $(WAITS_OBJECTS:.o=.d)
