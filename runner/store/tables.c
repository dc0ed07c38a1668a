// The tables of the current format. A change to them is a new format: see read/older_formats.h.
#include "store/table.h"

#include "base/memory.h"
#include "store/format.h"

#define ID .name = "id", .type = COLUMN_ID
#define TEXT .type = COLUMN_TEXT
#define FLAG .type = COLUMN_FLAG
#define REAL .type = COLUMN_REAL
#define WORD(list) .type = COLUMN_WORD, .words = (list), .word_count = COUNT_OF(list)
#define OPTIONAL .null = NULL_AS_ZERO
#define OR_UNKNOWN .null = NULL_AS_UNKNOWN
#define CPU_TIME COLUMN_AMOUNT, OR_UNKNOWN, .is_clamped = true
#define SIZE COLUMN_AMOUNT, OPTIONAL, .is_clamped = true
#define LINE COLUMN_RANGE(0, UINT32_MAX), OPTIONAL
#define IDENTIFIES .identifies = true

static const char *const metric_units[] = {
    [METRIC_NANOSECONDS] = "nanoseconds", [METRIC_BYTES] = "bytes", [METRIC_EVENTS] = "events"};
static const char *const metric_kinds[] = {[METRIC_SUM] = "sum", [METRIC_LEVEL] = "level"};
static const char *const process_states[] = {[PROCESS_RUNNING] = "running",
                                             [PROCESS_EXITED] = "exited",
                                             [PROCESS_KILLED] = "killed",
                                             [PROCESS_ENDED] = "ended"};
static const char *const function_kinds[] = {
    [FUNCTION_NAMED] = "named", [FUNCTION_UNNAMED] = "unnamed", [FUNCTION_LABEL] = "label"};
const char *const format_task_kinds[] = {
    [TASK_PLAIN] = "task", [TASK_REGION] = "region",   [TASK_FRAME] = "frame", [TASK_EVENT] = "event",
    [TASK_MARK] = "mark",  [TASK_COUNTER] = "counter", [TASK_PAUSE] = "pause"};
static const char *const data_kinds[] = {[DATA_NONE] = "none",          [DATA_GLOBAL] = "global",
                                         [DATA_SECTION] = "section",    [DATA_THREAD_LOCAL] = "thread-local",
                                         [DATA_STACK] = "stack",        [DATA_FILE] = "file",
                                         [DATA_HEAP] = "heap",          [DATA_NOT_KEPT] = "not-kept",
                                         [DATA_ANONYMOUS] = "anonymous"};

// clang-format off
#define ROW struct run_row
static const struct sql_column runs[] = {
    {ID, COLUMN_AT(id)},
    {COLUMN_OF(tool_version), TEXT},
    {COLUMN_OF(command), TEXT},
    {COLUMN_OF(host), TEXT},
    {COLUMN_OF(start_unix_ns), COLUMN_NUMBER},
    {COLUMN_OF(interval_ns), COLUMN_AMOUNT},
    {COLUMN_OF(tick_ns), COLUMN_AMOUNT},
    {COLUMN_OF(finished), FLAG, .comment = "0 while recording, and after the runner was killed"},
    {COLUMN_OF(elapsed_ns), COLUMN_AMOUNT},
    {COLUMN_OF(cpu_ns), CPU_TIME,
     .comment = "the whole tree's, by the kernel's clocks, less pauses; NULL until finished"},
    {COLUMN_OF(cpu_is_lower_bound), FLAG},
    {COLUMN_OF(rank), COLUMN_RANGE(0, INT32_MAX), OR_UNKNOWN, .comment = "in an MPI or Slurm job"},
    {"analysis", COLUMN_AT(analyses), .type = COLUMN_ANALYSES,
     .comment = "'hotspots', or what was added to them: 'threading', 'snapshot', 'threading,snapshot'"},
    {COLUMN_OF(architecture), TEXT, OPTIONAL, .comment = "the CPU's, as uname spells it: 'x86_64'"},
    {COLUMN_OF(source), TEXT, OPTIONAL, .comment = "of the samples: 'preload', 'ptrace', 'system', 'cgroup PATH'"},
};
#undef ROW
#define ROW struct metric_row
static const struct sql_column metrics[] = {
    {ID, COLUMN_AT(id)},
    {COLUMN_OF(run_id), COLUMN_REFERS(RUNS)},
    {"name", COLUMN_AT(metric.name), TEXT, .comment = "for --metric, and unique in its run: 'cpu'"},
    {"title", COLUMN_AT(metric.title), TEXT, .comment = "of its column: 'CPU'"},
    {"unit", COLUMN_AT(metric.unit), WORD(metric_units), .may_gain_words = true},
    {"kind", COLUMN_AT(metric.kind), WORD(metric_kinds), .may_gain_words = true,
     .comment = "a level's samples are changes, and may be negative"},
};
#undef ROW
#define ROW struct figure_row
static const struct sql_column figures[] = {
    {COLUMN_OF(run_id), COLUMN_REFERS(RUNS)},
    {COLUMN_OF(name), TEXT, .comment = "stable, and ends in its unit: 'run_queue_seconds'"},
    {COLUMN_OF(value), REAL},
    {COLUMN_OF(is_lower_bound), FLAG},
};
#undef ROW
#define ROW struct note_row
static const struct sql_column notes[] = {
    {COLUMN_OF(run_id), COLUMN_REFERS(RUNS)},
    {COLUMN_OF(name), TEXT, .comment = "stable, for scripts: 'samples_dropped'"},
    {COLUMN_OF(count), COLUMN_NUMBER},
    {COLUMN_OF(message), TEXT, .comment = "a whole sentence, the count included"},
};
#undef ROW
#define ROW struct process_row
static const struct sql_column processes[] = {
    {ID, COLUMN_AT(id)},
    {COLUMN_OF(run_id), COLUMN_REFERS(RUNS)},
    {COLUMN_OF(parent_id), COLUMN_REFERS(PROCESSES), OPTIONAL,
     .comment = "less than id; NULL for the main process"},
    {COLUMN_OF(pid), COLUMN_NUMBER},
    {COLUMN_OF(start_ns), COLUMN_INSTANT},
    {COLUMN_OF(end_ns), COLUMN_INSTANT, OR_UNKNOWN},
    {COLUMN_OF(state), WORD(process_states), .comment = "the last where nobody saw how"},
    {COLUMN_OF(status), COLUMN_NUMBER, OR_UNKNOWN, .comment = "the exit code, or the signal that killed it"},
    {COLUMN_OF(cpu_ns), CPU_TIME, .comment = "its own, by the kernel's clock, less pauses"},
};
#undef ROW
#define ROW struct program_row
static const struct sql_column programs[] = {
    {ID, COLUMN_AT(id)},
    {COLUMN_OF(process_id), COLUMN_REFERS(PROCESSES)},
    {COLUMN_OF(name), TEXT},
    {COLUMN_OF(command), TEXT, .comment = "the arguments, quoted as for a shell"},
    {COLUMN_OF(start_ns), COLUMN_INSTANT},
    {COLUMN_OF(not_sampled), TEXT, OPTIONAL,
     .comment = "why not, as words that follow \"it\": 'is statically linked'"},
    {COLUMN_OF(title), TEXT, OPTIONAL, .comment = "that it wrote over its arguments: 'postgres: walwriter'"},
};
#undef ROW
#define ROW struct thread_row
static const struct sql_column threads[] = {
    {ID, COLUMN_AT(id)},
    {COLUMN_OF(program_id), COLUMN_REFERS(PROGRAMS)},
    {COLUMN_OF(tid), COLUMN_NUMBER},
    {COLUMN_OF(name), TEXT, .comment = "its last; see former_names"},
    {COLUMN_OF(start_ns), COLUMN_INSTANT},
    {COLUMN_OF(end_ns), COLUMN_INSTANT, OR_UNKNOWN},
    {COLUMN_OF(cpu_ns), CPU_TIME, .comment = "by the kernel's clock, where the thread's end was seen"},
    {COLUMN_OF(running_ns), CPU_TIME,
     .comment = "in a 'threading' run, this and the next three are the parts of its lifetime, less pauses"},
    {COLUMN_OF(waiting_ns), CPU_TIME},
    {COLUMN_OF(ready_ns), CPU_TIME},
    {COLUMN_OF(unobserved_ns), CPU_TIME},
    {COLUMN_OF(in_step_ns), COLUMN_AMOUNT, OPTIONAL,
     .comment = "since when it was in step with the tick that sampled it, so that its shares are unreliable"},
};
#undef ROW
#define ROW struct former_name_row
static const struct sql_column former_names[] = {
    {COLUMN_OF(thread_id), COLUMN_REFERS(THREADS)},
    {COLUMN_OF(name), TEXT},
    {COLUMN_OF(until_ns), COLUMN_INSTANT},
};
#undef ROW
#define ROW struct module_row
static const struct sql_column modules[] = {
    {ID},
    {COLUMN_OF(path), TEXT, IDENTIFIES},
    {COLUMN_OF(build_id), TEXT, IDENTIFIES, .comment = "hex, or empty"},
    {COLUMN_OF(problem), TEXT, OPTIONAL, .comment = "why its contents could not be read"},
    {COLUMN_OF(debug_problem), TEXT, OPTIONAL,
     .comment = "why its debug information, or a part, could not be used"},
};
#undef ROW
#define ROW struct profile_file
static const struct sql_column files[] = {
    {ID},
    {COLUMN_OF(path), TEXT, IDENTIFIES},
    {COLUMN_OF(hash), TEXT, OPTIONAL, IDENTIFIES,
     .comment = "XXH3-128 in hex; NULL where it was absent, or newer than the binary"},
};
#undef ROW
#define ROW struct profile_function
static const struct sql_column functions[] = {
    {ID},
    {COLUMN_OF(module_id), COLUMN_REFERS(MODULES), OPTIONAL, IDENTIFIES},
    {COLUMN_OF(name), TEXT, IDENTIFIES},
    {COLUMN_OF(kind), WORD(function_kinds),
     .comment = "an unnamed one is called after its address; a label is '[start-up]' or the like"},
    {COLUMN_OF(address), COLUMN_NUMBER, OPTIONAL, IDENTIFIES,
     .comment = "where its code, or one copy of it, starts in the module"},
    {COLUMN_OF(file_id), COLUMN_REFERS(FILES), OPTIONAL, IDENTIFIES, .comment = "where it is defined"},
    {COLUMN_OF(line), LINE, IDENTIFIES},
    {COLUMN_OF(aliases), TEXT, OPTIONAL, .comment = "of folded code: all functions that share it, one a line"},
};
#undef ROW
#define ROW struct profile_location
static const struct sql_column locations[] = {
    {ID},
    {COLUMN_OF(module_id), COLUMN_REFERS(MODULES), OPTIONAL, IDENTIFIES},
    {COLUMN_OF(address), COLUMN_NUMBER, IDENTIFIES},
};
#undef ROW
#define ROW struct profile_frame
static const struct sql_column frames[] = {
    {COLUMN_OF(location_id), COLUMN_REFERS(LOCATIONS)},
    {COLUMN_OF(depth), COLUMN_RANGE(0, UINT32_MAX)},
    {COLUMN_OF(function_id), COLUMN_REFERS(FUNCTIONS), IDENTIFIES},
    {COLUMN_OF(file_id), COLUMN_REFERS(FILES), OPTIONAL, IDENTIFIES},
    {COLUMN_OF(line), LINE, IDENTIFIES,
     .comment = "of the instruction at the last depth; of the inlined call at the others"},
};
#undef ROW
#define ROW struct profile_stack
static const struct sql_column stacks[] = {
    {ID},
    {COLUMN_OF(parent_id), COLUMN_REFERS(STACKS), OPTIONAL, IDENTIFIES,
     .comment = "the caller: less than id; NULL at the root"},
    {COLUMN_OF(location_id), COLUMN_REFERS(LOCATIONS), IDENTIFIES},
};
#undef ROW
#define ROW struct task_row
static const struct sql_column tasks[] = {
    {ID, COLUMN_AT(id)},
    {COLUMN_OF(run_id), COLUMN_REFERS(RUNS)},
    {COLUMN_OF(kind), WORD(format_task_kinds)},
    {COLUMN_OF(domain), TEXT},
    {COLUMN_OF(name), TEXT},
    {COLUMN_OF(count), COLUMN_AMOUNT, .comment = "of instances that ended, or of a counter's changes"},
    {COLUMN_OF(elapsed_ns), COLUMN_AMOUNT},
    {COLUMN_OF(min_ns), COLUMN_AMOUNT},
    {COLUMN_OF(max_ns), COLUMN_AMOUNT},
    {COLUMN_OF(value), REAL, .comment = "a counter's last; else 0"},
};
#undef ROW
#define ROW struct span_row
static const struct sql_column spans[] = {
    {COLUMN_OF(task_id), COLUMN_REFERS(TASKS)},
    {COLUMN_OF(thread_id), COLUMN_REFERS(THREADS), OPTIONAL, .comment = "that ended it; NULL for the whole run"},
    {COLUMN_OF(start_ns), COLUMN_INSTANT},
    {COLUMN_OF(duration_ns), COLUMN_AMOUNT},
    {COLUMN_OF(weight), COLUMN_RANGE(1, INT32_MAX), .comment = "how many instances it stands for"},
    {COLUMN_OF(value), REAL, .comment = "a counter's; else 0"},
};
#undef ROW
#define ROW struct profile_scope
static const struct sql_column scopes[] = {
    {ID},
    {COLUMN_OF(parent_id), COLUMN_REFERS(SCOPES), OPTIONAL, .comment = "the outer tasks: less than id"},
    {COLUMN_OF(task_id), COLUMN_REFERS(TASKS)},
};
#undef ROW
#define ROW struct lock_row
static const struct sql_column locks[] = {
    {ID, COLUMN_AT(id)},
    {COLUMN_OF(program_id), COLUMN_REFERS(PROGRAMS)},
    {COLUMN_OF(address), COLUMN_NUMBER,
     .comment = "in the process; 0 for the row that takes the locks past the limit"},
    {COLUMN_OF(name), TEXT, OPTIONAL, .comment = "its variable's, or the one given through ITT"},
    {COLUMN_OF(stack_id), COLUMN_REFERS(STACKS), OPTIONAL,
     .comment = "the call that initialised it, or else where it was first seen in use"},
    {COLUMN_OF(is_initialiser), FLAG, .comment = "which of the two"},
};
#undef ROW
#define ROW struct crash_row
static const struct sql_column crashes[] = {
    {COLUMN_OF(thread_id), COLUMN_REFERS(THREADS)},
    {COLUMN_OF(time_ns), COLUMN_INSTANT},
    {COLUMN_OF(signal), COLUMN_NUMBER},
    {COLUMN_OF(address), COLUMN_NUMBER, OR_UNKNOWN, .comment = "that the fault names"},
    {COLUMN_OF(stack_id), COLUMN_REFERS(STACKS)},
};
#undef ROW
#define ROW struct data_object_row
static const struct sql_column data_objects[] = {
    {ID, COLUMN_AT(id)},
    {COLUMN_OF(kind), WORD(data_kinds)},
    {COLUMN_OF(name), TEXT, OPTIONAL, .comment = "of a variable, or of a stack's thread"},
    {COLUMN_OF(path), TEXT, OPTIONAL, .comment = "of a variable's module, or of a mapped file"},
    {COLUMN_OF(stack_id), COLUMN_REFERS(STACKS), OPTIONAL, .comment = "that allocated it"},
    {COLUMN_OF(address), COLUMN_NUMBER, OPTIONAL, .comment = "of a variable or a section, in its module"},
    {COLUMN_OF(size), SIZE, .comment = "the most bytes that it had in one process"},
    {COLUMN_OF(block_size), SIZE, .comment = "of the largest block that was touched"},
};
#undef ROW
#define ROW struct access_row
static const struct sql_column accesses[] = {
    {ID},
    {COLUMN_OF(object_id), COLUMN_REFERS(DATA_OBJECTS)},
    {COLUMN_OF(location_id), COLUMN_REFERS(LOCATIONS), OPTIONAL, .comment = "of the instruction"},
    {COLUMN_OF(is_exact), FLAG, .comment = "0 where the object was inferred"},
};
#undef ROW
#define ROW struct sample_row
static const struct sql_column all_samples[] = {
    {ID},
    {COLUMN_OF(metric_id), COLUMN_REFERS(METRICS), .comment = "one of its thread's run"},
    {COLUMN_OF(time_ns), COLUMN_INSTANT},
    {COLUMN_OF(duration_ns), COLUMN_AMOUNT, .comment = "the value lies evenly over this period before time_ns; or 0"},
    {COLUMN_OF(thread_id), COLUMN_REFERS(THREADS)},
    {COLUMN_OF(stack_id), COLUMN_REFERS(STACKS)},
    {COLUMN_OF(scope_id), COLUMN_REFERS(SCOPES), OPTIONAL},
    {COLUMN_OF(value), COLUMN_RANGE(-PROFILE_MAX_NS, PROFILE_MAX_NS), .comment = "in the metric's unit"},
    {COLUMN_OF(kind), COLUMN_RANGE(SAMPLE_PERIODIC, SAMPLE_ESTIMATED),
     .comment = "0: periodic; 1: a thread's first; 2: read from a clock, on a label; 3: measured; 4: estimated"},
    {COLUMN_OF(mode), COLUMN_RANGE(MODE_USER, MODE_KERNEL), OPTIONAL,
     .comment = "of CPU time. 1: user; 2: a system call; 3: a page fault; 4: elsewhere in the kernel"},
    {COLUMN_OF(access_id), COLUMN_REFERS(ACCESSES), OPTIONAL},
    {COLUMN_OF(count), COLUMN_RANGE(INT32_MIN, INT32_MAX), OPTIONAL,
     .comment = "of the memory metrics: the kept blocks in the value, less those that it takes back"},
    {COLUMN_OF(squares), REAL, OPTIONAL, .comment = "what those add to the variance; NULL where all were sure to be kept"},
};
#undef ROW
#define ROW struct wait_row
static const struct sql_column wait_details[] = {
    {"sample_id", .type = COLUMN_ID, .comment = "in all_samples"},
    {COLUMN_OF(kind), COLUMN_RANGE(0, WAIT_RUNTIME_LOCK), .comment = "see docs/format.md"},
    {COLUMN_OF(lock_id), COLUMN_REFERS(LOCKS), OPTIONAL},
    {COLUMN_OF(count), COLUMN_AMOUNT, .comment = "of waits: several short ones share a sample"},
    {COLUMN_OF(elapsed_ns), COLUMN_AMOUNT, .comment = "with the CPU time of the calls themselves"},
    {COLUMN_OF(longest_ns), COLUMN_AMOUNT},
};

// As in the writer: the address, which is that of any one copy, counts only without a definition.
static void blur_function(void *row) {
    struct profile_function *function = row;
    if (function->file_id) function->address = 0;
    else function->line = 0;
}

#define HELD(vector)                                                                                         \
    .name = #vector, TABLE_COLUMNS(vector), .rows_offset = offsetof(struct profile, vector),                 \
    .row_size = sizeof *((struct profile *)0)->vector.items
#define STREAMED(list, row) .name = #list, TABLE_COLUMNS(list), .row_size = sizeof(row)

const struct sql_table format_tables[TABLE_COUNT] = {
    [TABLE_RUNS] = {HELD(runs),
        .comment = "Recordings. In all tables, times are nanoseconds since their own run began."},
    [TABLE_METRICS] = {HELD(metrics), .comment = "What a run collected, with or without samples."},
    [TABLE_FIGURES] = {HELD(figures), .key = "run_id, name",
        .comment = "What the kernel counted for the whole tree. A figure that the machine lacks has no row."},
    [TABLE_NOTES] = {HELD(notes), .key = "run_id, name",
        .comment = "What was lost, cut short or left out, and why."},
    [TABLE_PROCESSES] = {HELD(processes)},
    [TABLE_PROGRAMS] = {HELD(programs),
        .comment = "What a process ran. It starts with its parent's program, and each exec adds one."},
    [TABLE_THREADS] = {HELD(threads),
        .comment = "Threads that have samples or spans; in a 'threading' run, all."},
    [TABLE_FORMER_NAMES] = {HELD(former_names),
        .comment = "What threads were called before they were renamed. Names without samples are left out."},
    [TABLE_MODULES] = {HELD(modules), .merge = MERGE_INTERN},
    [TABLE_FILES] = {HELD(files), .merge = MERGE_INTERN,
        .comment = "Source files. A path is relative only where the compiler was told to make it so."},
    [TABLE_FUNCTIONS] = {HELD(functions), .merge = MERGE_INTERN, .blur = blur_function},
    [TABLE_LOCATIONS] = {HELD(locations), .merge = MERGE_WITH_FRAMES,
        .comment = "In the module's own virtual addresses: a sampled instruction, or a byte of a call."},
    [TABLE_FRAMES] = {HELD(frames), .key = "location_id, depth", .merge = MERGE_WITH_LOCATION,
        .comment = "What a location means. Depth 0 owns the code; each further depth is inlined into the one before."},
    [TABLE_STACKS] = {HELD(stacks), .merge = MERGE_INTERN,
        .comment = "A tree of calls. One that does not reach its thread's entry point has the root '[incomplete stack]'."},
    [TABLE_TASKS] = {HELD(tasks),
        .comment = "Named work and marks, from tickprof.h, ITT and `tickprof control`. These totals are exact."},
    [TABLE_SPANS] = {HELD(spans), .comment = "Single instances. Of a frequent task only some are kept."},
    [TABLE_SCOPES] = {HELD(scopes), .comment = "A tree of the tasks that were open at samples."},
    [TABLE_LOCKS] = {HELD(locks),
        .comment = "What threads waited on: a lock, a condition variable, a semaphore..."},
    [TABLE_CRASHES] = {HELD(crashes)},
    [TABLE_DATA_OBJECTS] = {HELD(data_objects), .comment = "Data that time went to, in a memory analysis."},
    [TABLE_ACCESSES] = {HELD(accesses), .comment = "What samples waited for."},
    [TABLE_SAMPLES] = {STREAMED(all_samples, struct sample_row), .comment = "The samples of every metric."},
    [TABLE_WAIT_DETAILS] = {STREAMED(wait_details, struct wait_row),
        .comment = "The rest of each sample of the metric 'wait'."},
};
// clang-format on

const char format_views[] =
    "CREATE VIEW samples AS -- CPU time.\n"
    "SELECT id, time_ns, thread_id, stack_id, value AS weight_ns, kind, scope_id\n"
    "FROM all_samples WHERE metric_id IN (SELECT id FROM metrics WHERE name = '" METRIC_NAME_CPU "');\n"
    "CREATE VIEW waits AS -- Time off the CPU: one wait, or several short ones between the start and the "
    "end.\n"
    "SELECT sample_id AS id, time_ns - duration_ns AS start_ns, time_ns AS end_ns, thread_id, stack_id, "
    "scope_id,\n"
    "    wait_details.kind AS kind, lock_id, wait_details.count AS count, value AS weight_ns, elapsed_ns,\n"
    "    longest_ns\n"
    "FROM wait_details CROSS JOIN all_samples ON all_samples.id = sample_id;\n";
