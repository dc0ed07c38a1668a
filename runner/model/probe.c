#include "model/probe.h"

#include "base/clock.h"
#include "os/process_status.h"

const struct process_probe probe_of_kernel = {.exists = process_status_exists,
                                              .is_running = process_status_is_running,
                                              .cpu_ns = process_status_cpu_ns,
                                              .now_ns = clock_now_ns,
                                              .read_command_line = process_status_command_line};
