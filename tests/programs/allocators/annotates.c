// Makes one allocation. Its annotations make tickprof load a library, for which the loader allocates.
#include "tickprof.h"

#include <stdlib.h>

int main(void) {
    tickprof_region_begin("region");
    void *volatile block = malloc(1234);
    tickprof_region_end();
    free(block);
}
