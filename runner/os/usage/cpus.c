#include "os/usage/cpus.h"

#include "os/usage/kernel_text.h"

#include <ctype.h>
#include <unistd.h>

enum { MAX_CPUS = 8192 };

cpu_list cpus_parse(const char *text) {
    cpu_list list = {0};
    for (char *end; isdigit((unsigned char)*text); text = end + (*end == ',')) {
        long first = strtol(text, &end, 10), last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        for (long cpu = first; cpu <= last && cpu < MAX_CPUS; cpu++) VECTOR_PUSH(&list, (int)cpu);
    }
    return list;
}

cpu_list cpus_online(void) {
    char *text = kernel_text_read("/sys/devices/system/cpu/online");
    cpu_list list = cpus_parse(text);
    free(text);
    if (list.count) return list;
    do VECTOR_PUSH(&list, (int)list.count);
    while ((long)list.count < sysconf(_SC_NPROCESSORS_ONLN));
    return list;
}
