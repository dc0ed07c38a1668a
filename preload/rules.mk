# The libraries that run in profiled processes.

# The preload calls no function that another library could have replaced, so the compiler must add no call.
PRELOAD_FLAGS := $(COMMON_FLAGS) -O2 -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-builtin \
	-fno-delete-null-pointer-checks -fno-stack-protector -U_FORTIFY_SOURCE -fasynchronous-unwind-tables -fno-lto
# Each segment costs every process a mapping and a page fault, so code and constants share one.
PRELOAD_LINK := -shared -Wl,-z,now,-z,initfirst,-z,nodelete,-z,defs,-z,noexecstack,-z,noseparate-code,--build-id \
	-Wl,--version-script=preload/exports.map

PRELOAD_SOURCES := $(wildcard preload/*.[cS]) $(call sources_in,common $(addprefix preload/,binding handler hooks runtimes))
PRELOAD_OBJECTS := $(PRELOAD_SOURCES:%=$(BUILD)/preload/%.o)
PRELOAD := $(BUILD)/lib/tickprof/libtickprof.so

all: $(PRELOAD)

$(PRELOAD): $(PRELOAD_OBJECTS) preload/exports.map
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $(PRELOAD_LINK) -o $@ $(PRELOAD_OBJECTS)

$(BUILD)/preload/%.o: %
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(PRELOAD_FLAGS) -Ipreload -c -o $@ $<

include $(wildcard preload/*/rules.mk)

-include $(PRELOAD_OBJECTS:.o=.d)
