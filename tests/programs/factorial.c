// Deletes the file that is its argument, and works in GMP's assembly, which has no unwind data.
#include "burn.h"

#include <gmp.h>

int main(int count, char **arguments) {
    CHECK(count == 2 && unlink(arguments[1]) == 0);
    mpz_t result;
    mpz_init(result);
    FOR_CPU_MS(200) mpz_fac_ui(result, 20000);
    mpz_clear(result);
}
