# The programs and libraries that the tests of images, unwinding and symbols read. They are never sanitized.
FIXTURES := $(BUILD)/tests/fixtures
STEPPED := $(addprefix $(FIXTURES)/stepped-,lazy split-plt static)
NAMED := $(addprefix $(FIXTURES)/named-,plain.so stripped.so split-plt.so rebuilt.so no-id.so)
BARE := $(addprefix $(FIXTURES)/relay-,frame-pointer.so debug-frame.so nothing.so)
MUSL := $(addprefix $(FIXTURES)/musl-,dynamic static stripped static-pie bare)
UNIT_FIXTURES += $(MUSL) $(STEPPED) $(NAMED) $(BARE) $(FIXTURES)/thrower
UNIT_FIXTURES += $(FIXTURES)/assembly $(FIXTURES)/assembly-stripped

$(FIXTURES)/stepped-lazy: FIXTURE_FLAGS := -fcf-protection=none
$(FIXTURES)/stepped-split-plt: FIXTURE_FLAGS := -fcf-protection -s -Wl,-z,ibtplt,--no-ld-generated-unwind-info
$(FIXTURES)/stepped-static: FIXTURE_FLAGS := -static
$(STEPPED): tests/unit/fixtures/stepped.c tests/unit/fixtures.mk
	@mkdir -p $(@D)
	gcc -O2 -fomit-frame-pointer -Wl,-z,lazy $(FIXTURE_FLAGS) -o $@ $<

# musl-gcc knows no -static-pie, and would take the wrong start-up file for it.
MUSL_FILES := /usr/lib/$(ARCH)-linux-musl
$(FIXTURES)/musl-static: FIXTURE_FLAGS := -static -fno-omit-frame-pointer
$(FIXTURES)/musl-stripped: FIXTURE_FLAGS := -static -s -Os -fno-asynchronous-unwind-tables \
    -fstack-clash-protection
$(FIXTURES)/musl-static-pie: FIXTURE_FLAGS := -nostartfiles -static-pie -Wl,-static,-pie,--no-dynamic-linker \
    $(addprefix $(MUSL_FILES)/,rcrt1.o crti.o crtn.o)
$(FIXTURES)/musl-bare: FIXTURE_FLAGS := -s -fno-asynchronous-unwind-tables -fstack-protector-all
$(MUSL): tests/unit/fixtures/musl_tour.c tests/unit/fixtures.mk
	@mkdir -p $(@D)
	musl-gcc -O2 -fno-builtin $(FIXTURE_FLAGS) -o $@ $<

$(FIXTURES)/named-stripped.so: FIXTURE_FLAGS := -s
$(FIXTURES)/named-split-plt.so: FIXTURE_FLAGS := -Wl,-z,ibtplt
$(FIXTURES)/named-rebuilt.so: FIXTURE_FLAGS := -Wl,--build-id=0x0123456789abcdef
$(FIXTURES)/named-no-id.so: FIXTURE_FLAGS := -Wl,--build-id=none
$(NAMED): tests/unit/fixtures/named.s tests/unit/fixtures.mk
	@mkdir -p $(@D)
	gcc -shared -Wl,--build-id $(FIXTURE_FLAGS) -o $@ $<

$(FIXTURES)/relay-frame-pointer.so: FIXTURE_FLAGS := -fno-omit-frame-pointer
$(FIXTURES)/relay-debug-frame.so: FIXTURE_FLAGS := -g -gz
$(BARE): tests/unit/fixtures/relay.c tests/unit/fixtures.mk
	@mkdir -p $(@D)
	gcc -O2 -shared -fPIC -fno-asynchronous-unwind-tables -fomit-frame-pointer $(FIXTURE_FLAGS) -o $@ $<

$(FIXTURES)/assembly-stripped: FIXTURE_FLAGS := -s
$(FIXTURES)/assembly $(FIXTURES)/assembly-stripped: $(addprefix tests/unit/,fixtures/assembly.c fixtures/shapes.s fixtures.mk)
	@mkdir -p $(@D)
	gcc -O2 -fno-omit-frame-pointer $(FIXTURE_FLAGS) -o $@ $(filter-out %.mk,$^) -lgmp

$(FIXTURES)/thrower: tests/unit/fixtures/thrower.cc tests/unit/fixtures.mk
	@mkdir -p $(@D)
	g++ -O2 -o $@ $<
