#include "store/format.h"

__asm__(".pushsection .rodata\n"
        ".globl format_schema\n"
        "format_schema:\n"
        ".incbin \"runner/store/schema.sql\"\n"
        ".byte 0\n"
        ".popsection");

const char *const format_process_states[] = {
    [PROCESS_RUNNING] = "running",
    [PROCESS_EXITED] = "exited",
    [PROCESS_KILLED] = "killed",
    [PROCESS_ENDED] = "ended",
};

const char *const format_function_kinds[] = {
    [FUNCTION_NAMED] = "named",
    [FUNCTION_UNNAMED] = "unnamed",
    [FUNCTION_LABEL] = "label",
};

const char *const format_task_kinds[] = {
    [TASK_PLAIN] = "task", [TASK_REGION] = "region",   [TASK_FRAME] = "frame", [TASK_EVENT] = "event",
    [TASK_MARK] = "mark",  [TASK_COUNTER] = "counter", [TASK_PAUSE] = "pause",
};
