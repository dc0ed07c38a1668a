#include "output/html/memory.h"

#include "base/memory.h"
#include "output/memory_curves.h"
#include "query/heap_levels.h"

#include <string.h>

enum { COLUMNS = 2000 }; // More than the page has pixels.

static void write_curves(const struct report *report, enum heap_value level, const char *name,
                         struct json *json) {
    memory_curve_list curves = memory_curves_build(report, level, COLUMNS);
    json_open_array(json, name);
    VECTOR_EACH (curve, &curves) {
        struct curve_point last = {0};
        json_open_array(json, NULL);
        VECTOR_EACH (point, curve) {
            json_integer(json, NULL, point->time_ns - last.time_ns);
            json_integer(json, NULL, point->bytes - last.bytes);
            last = *point;
        }
        json_close_array(json);
    }
    json_close_array(json);
    memory_curves_free(&curves);
}

static void write_unseen(const struct profile *profile, struct json *json) {
    struct map written = {0};
    json_open_array(json, "unseen");
    PROFILE_EACH (note, profile, notes) {
        struct map_key key = map_key_of_string(0, note->message);
        if (!heap_note_is_of_unseen(note) || map_get(&written, key)) continue;
        json_name(json, NULL, note->message);
        map_put(&written, key, true);
    }
    json_close_array(json);
    map_free(&written);
}

void html_write_memory(const struct report *report, struct json *json) {
    json_open_object(json, "memory");
    write_curves(report, HEAP_LEAKED, "heap", json);
    write_curves(report, HEAP_RESIDENT, "resident", json);
    write_unseen(&report->profile, json);
    json_integer(json, "runs", (int64_t)report->profile.runs.count);
    json_close_object(json);
}

void html_write_steps(const struct report *report, enum heap_value level, struct json *json) {
    const struct profile *profile = &report->profile;
    heap_step_list steps = heap_levels_of_processes(report, level);
    int64_t *of_processes = memory_zeroed(profile->processes.count + 1, sizeof *of_processes);
    int64_t *of_runs = memory_zeroed(profile->runs.count + 1, sizeof *of_runs), last_ns = 0;
    json_open_array(json, "steps");
    VECTOR_EACH (step, &steps) {
        int64_t *of_run = &of_runs[PROFILE_ROW(profile, processes, step->process_id)->run_id];
        int64_t change = step->of_process - of_processes[step->process_id];
        json_integer(json, NULL, step->time_ns - last_ns);
        json_integer(json, NULL, step->process_id);
        json_integer(json, NULL, change);
        json_integer(json, NULL, step->of_run - *of_run - change);
        last_ns = step->time_ns;
        of_processes[step->process_id] = step->of_process;
        *of_run = step->of_run;
    }
    json_close_array(json);
    json_open_array(json, "lives");
    PROFILE_EACH (process, profile, processes) {
        json_integer(json, NULL, process->run_id);
        json_integer(json, NULL, process->state == PROCESS_RUNNING ? INT64_MAX : process->end_ns);
    }
    json_close_array(json);
    free(of_runs);
    free(of_processes);
    VECTOR_FREE(&steps);
}
