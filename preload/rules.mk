# The libraries that run in profiled processes.

# The preload calls no function that another library could have replaced, so the compiler must add no call.
# A hook must get its own name, which libc's headers would change for _FILE_OFFSET_BITS or _FORTIFY_SOURCE.
PRELOAD_FLAGS := $(COMMON_FLAGS) -O2 -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-builtin \
	-fno-delete-null-pointer-checks -fno-stack-protector -fasynchronous-unwind-tables -fno-lto \
	-ffunction-sections -fdata-sections -U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS -U_TIME_BITS
COMPANION_LINK := -shared -Wl,-z,now,-z,nodelete,-z,defs,-z,noexecstack,--build-id
# Each segment costs every process a mapping and a page fault, so code and constants share one. So does each page
# of variables that is touched, and sorting by alignment takes the small ones out from between the large tables.
PRELOAD_LINK := $(COMPANION_LINK) -Wl,-z,initfirst,-z,noseparate-code,--version-script=preload/exports.map \
	-Wl,--gc-sections,--sort-section=alignment

objects_in = $(patsubst %,$(BUILD)/preload/%.o,$(call sources_in,$(1)))

# The files whose calls into other modules are all the program's: see include/wire/own_code.h. Copies of their objects
# are linked, with the code's sections renamed. A linker script could do that too, but mold cannot read one.
HOOK_FILES := $(wildcard preload/hooks/*.c) preload/arch/$(ARCH)/shield_stub.S \
	$(patsubst %,preload/signals/%.c,actions program_sigprof spare) $(patsubst %,preload/placed/%.c,actions tick) \
	$(patsubst %,preload/companions/waits/%.c,calls conditions futex locks origins) \
	$(patsubst %,preload/companions/heap/%.c,block_hooks mapping_hooks)
HOOK_OBJECTS := $(HOOK_FILES:%=$(BUILD)/preload/%.o) $(HOOK_FILES:%=$(BUILD)/placed/%.o)
linked = $(foreach object,$(1),$(if $(filter $(HOOK_OBJECTS),$(object)),$(object:.o=.hooks.o),$(object)))
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
OBJDUMP ?= $(shell $(CC) -print-prog-name=objdump)

$(HOOK_OBJECTS:.o=.hooks.o): %.hooks.o: %.o
	sections=$$($(OBJDUMP) -h $<) && $(OBJCOPY) $< $@ \
	    $$(echo "$$sections" | sed -n 's/^ *[0-9]* \(\.text[^ ]*\).*/--rename-section=\1=.tickprof.hooks/p' | sort -u)

# libtickprof.so has the core, and the guest/ folder of each runtime and companion.
GUEST_OBJECTS := $(call objects_in,preload/companions/*/guest runtimes/*/guest)
PRELOAD_OBJECTS := $(filter-out $(BUILD)/preload/preload/companions/% $(BUILD)/preload/preload/placed/%,$(call objects_in,common preload)) $(GUEST_OBJECTS)
PRELOAD := $(BUILD)/lib/tickprof/libtickprof.so

all: $(PRELOAD)

$(PRELOAD): $(call linked,$(PRELOAD_OBJECTS)) preload/exports.map
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $(PRELOAD_LINK) -o $@ $(filter %.o,$^)

# The rest of preload/companions/NAME/, or runtimes/NAME/companion/, becomes libtickprof-NAME.so.
define companion_rules
all: $(BUILD)/lib/tickprof/libtickprof-$(1).so

$(BUILD)/lib/tickprof/libtickprof-$(1).so: $(call linked,$(filter-out $(GUEST_OBJECTS),$(call objects_in,$(2) preload/base/own_code.c)))
	@mkdir -p $$(@D)
	$$(CC) $$(LDFLAGS) $$(COMPANION_LINK) -Wl,-u,own_code_mark -o $$@ $$^
endef
$(foreach folder,$(wildcard preload/companions/*),$(eval $(call companion_rules,$(notdir $(folder)),$(folder))))
$(foreach folder,$(wildcard runtimes/*/companion),$(eval $(call companion_rules,$(word 2,$(subst /, ,$(folder))),$(folder))))

# The placed sampler is preload/placed/ and what that reaches of the same sources. It has no libc, no loader and no
# thread pointer, and saves no vector registers. The runner loads it, and finds its header at the entry point.
# A runtime's placed/ stands in for its start.c.
PLACED_FLAGS := -DIS_PLACED=1 -mgeneral-regs-only
PLACED_FOLDERS := common $(addprefix preload/,arch base binding code handler placed process signals sites transport)
PLACED_FOLDERS += runtimes/*/placed runtimes/java/companion runtimes/python/guest
PLACED_OBJECTS := $(patsubst %,$(BUILD)/placed/%.o,$(filter-out runtimes/%/start.c,$(call sources_in,$(PLACED_FOLDERS))))
PLACED := $(BUILD)/lib/tickprof/libtickprof-placed.so

all: $(PLACED)

$(PLACED): $(call linked,$(PLACED_OBJECTS)) preload/exports.map
	@mkdir -p $(@D)
	$(CC) -shared -nostdlib -o $@ $(filter %.o,$^) -Wl,-e,placed_header,--version-script=preload/exports.map \
	    -Wl,-z,defs,-z,noexecstack,-z,noseparate-code,-z,norelro,-z,max-page-size=4096,--build-id \
	    -Wl,--gc-sections,--sort-section=alignment

$(BUILD)/placed/%.o: %
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(PRELOAD_FLAGS) $(PLACED_FLAGS) -Ipreload -c -o $@ $<

# This runs once for each program that is started, and its time goes into system calls.
$(BUILD)/preload/common/launch/% $(BUILD)/placed/common/launch/%: PRELOAD_FLAGS += -Os

# Vectors would only prepare the slow way's arguments, on every call of malloc.
$(BUILD)/preload/preload/companions/heap/block_hooks.c.o: PRELOAD_FLAGS += -fno-tree-vectorize

# These hooks do libc's work in another way, and only their own frame tells the runner what the program called.
STAND_INS := exec signal_action signal_mask signal_wait spawn syscall wait
$(STAND_INS:%=$(BUILD)/preload/preload/hooks/%.c.o): PRELOAD_FLAGS += -fno-optimize-sibling-calls

$(BUILD)/preload/%.o: %
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(PRELOAD_FLAGS) -Ipreload -c -o $@ $<

-include $(PLACED_OBJECTS:.o=.d) $(patsubst %.o,%.d,$(call objects_in,common preload runtimes/*/guest runtimes/*/companion))
