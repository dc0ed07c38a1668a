/* The files whose calls into other modules are all the program's: see include/wire/own_code.h. */
SECTIONS {
    .tickprof.hooks : {
        *preload/hooks/*.o(.text .text.*)
        *preload/signals/actions.c.o(.text .text.*)
        *preload/signals/program_sigprof.c.o(.text .text.*)
        *preload/signals/spare.c.o(.text .text.*)
        *preload/arch/*/shield_stub.S.o(.text)
        *preload/placed/actions.c.o(.text .text.*)
        *preload/placed/tick.c.o(.text .text.*)
        *preload/companions/waits/calls.c.o(.text .text.*)
        *preload/companions/waits/conditions.c.o(.text .text.*)
        *preload/companions/waits/futex.c.o(.text .text.*)
        *preload/companions/waits/locks.c.o(.text .text.*)
        *preload/companions/waits/origins.c.o(.text .text.*)
        BYTE(0) /* An empty section would be dropped. */
    }
} INSERT AFTER .text;
