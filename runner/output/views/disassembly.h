// The instructions of functions, read from the binaries that were profiled.
#ifndef TICKPROF_OUTPUT_VIEWS_DISASSEMBLY_H
#define TICKPROF_OUTPUT_VIEWS_DISASSEMBLY_H

#include "base/error.h"
#include "base/map.h"
#include "base/vector.h"
#include "store/rows.h"

// Or a few bytes that are not known to be one.
struct instruction {
    uint64_t address, end;
    char *text;
};

struct listing {
    char *owner; // The symbol's name.
    struct image *image;
    uint8_t *code;
    uint64_t start, end;
    bool is_start_guessed;
    VECTOR(uint64_t) executed;               // For the caller to fill: where a sample found the CPU.
    VECTOR(struct instruction) instructions; // Empty until disassembler_decode.
};

struct disassembler;

// Borrows the list of folders in which to look for binaries, which is ended by NULL.
struct disassembler *disassembler_create(char *const *search_folders);
void disassembler_free(struct disassembler *disassembler);

// The function that holds `address`, which lasts as long as the disassembler; or NULL. `architecture` is that
// of a run that had the module.
struct listing *disassembler_find(struct disassembler *disassembler, const struct module_row *module,
                                  const char *architecture, uint64_t address, struct error *error);

// Fills in the instructions of every function that was found. Call it once.
void disassembler_decode(struct disassembler *disassembler);

#endif
