// Gives even a companion without hooks the section by which the runner knows it. The link names the function.
#include "wire/own_code.h"

__attribute__((section(WIRE_SECTION_OF_HOOKS))) void own_code_mark(void) {}
