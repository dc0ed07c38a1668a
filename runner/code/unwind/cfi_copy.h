// A checked copy of one function's call-frame information (CFI), in the form that libunwind reads.
//
// libunwind cannot be given the file's own sections. It reads .debug_frame only from its own process, needs
// the search table that `gcc -static` leaves out, and trusts its input: a register's number indexes an array
// unchecked, a division can trap, and an expression can loop.
#ifndef TICKPROF_CODE_UNWIND_CFI_COPY_H
#define TICKPROF_CODE_UNWIND_CFI_COPY_H

#include "code/image/frame_ranges.h"

// Where libunwind is told that the copy lies, and also that the function starts. No process has this address.
#define CFI_COPY_ADDRESS (UINT64_C(1) << 62)

// The bytes are a search table of one word, as in .eh_frame_hdr, then a CIE and an FDE. They are whole words.
typedef VECTOR(uint8_t) cfi_copy;

// The copy ends at the first instruction that is damaged or unsafe, and from there on it gives no return
// address.
void cfi_copy_write(cfi_copy *copy, const struct frame_entry *entry);

#endif
