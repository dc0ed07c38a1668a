// The name of code that several functions share, since a linker or compiler has found them identical:
// "decode | hash", or "a | b | c | +297" where the list would be long.
#ifndef TICKPROF_DOMAIN_FOLDING_H
#define TICKPROF_DOMAIN_FOLDING_H

#define FOLDED_SEPARATOR " | "
#define FOLDED_MORE '+' // Stands before the number of functions that the name leaves out.

#endif
