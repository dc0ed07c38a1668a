#include "arch/abi.h"

#include "arch/x86_64/registers.h"

// The kernel clears rax, and the third argument points at the context, just above the return address.
bool abi_is_handler_entry(const uint64_t registers[ARCH_REGISTER_COUNT]) {
    return registers[REGISTER_RDX] == registers[REGISTER_RSP] + sizeof(uint64_t) &&
           registers[REGISTER_RAX] == 0;
}
