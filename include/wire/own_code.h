// How each of tickprof's libraries tells the runner whose time is spent in it: by two ELF sections, which
// survive stripping. Code in neither works for tickprof, and so does all that it calls.
#ifndef TICKPROF_WIRE_OWN_CODE_H
#define TICKPROF_WIRE_OWN_CODE_H

// Code that calls other modules only on the program's behalf. HOOK_FILES in preload/rules.mk says which that
// is. Every library has this section, by which the runner knows it. A function there that has the name of one
// of libc's, up to any dot, stands in for that one.
#define WIRE_SECTION_OF_HOOKS ".tickprof.hooks"

// Code that is nothing but a system call that the program asked for.
#define WIRE_SECTION_OF_CALLS ".tickprof.calls"

#endif
