#include "arch/x86_64/register_names.h"

#include <Zydis/Zydis.h>

static const ZydisRegister names[GENERAL_REGISTERS] = {
    ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_RDX, ZYDIS_REGISTER_RCX, ZYDIS_REGISTER_RBX,
    ZYDIS_REGISTER_RSI, ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_RSP,
    ZYDIS_REGISTER_R8,  ZYDIS_REGISTER_R9,  ZYDIS_REGISTER_R10, ZYDIS_REGISTER_R11,
    ZYDIS_REGISTER_R12, ZYDIS_REGISTER_R13, ZYDIS_REGISTER_R14, ZYDIS_REGISTER_R15,
};

uint8_t register_number(unsigned name) {
    uint8_t number = 0;
    while (number < GENERAL_REGISTERS && names[number] != name) number++;
    return number;
}

uint16_t register_bit(unsigned name) {
    uint8_t number = register_number(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name));
    return number == NO_REGISTER ? 0 : (uint16_t)(1U << number);
}
