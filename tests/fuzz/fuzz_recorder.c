// Any sequence of events that the decoder passes must leave a profile that the reader accepts.
#include "base/clock.h"
#include "base/memory.h"
#include "forge_heap.h"
#include "recorder/recorder.h"
#include "store/read/profile_read.h"
#include "store/sink/profile_sink.h"

#include <unistd.h>

#define INTERVAL_NS (4 * NS_PER_MS)

static void skip_sample(void *context, const struct sample_row *sample) { (void)context, (void)sample; }

// Returns the time at which the batch is complete.
static uint64_t take_batch(struct fuzz_input *input, struct recorder *recorder, struct forged_heap *heap,
                           uint64_t now_ns) {
    struct batch *batch = memory_zeroed(1, sizeof *batch);
    for (unsigned count = 1 + fuzz_below(input, 32); count > 0 && input->size; count--) {
        union forged event;
        unsigned step = fuzz_below(input, 256);
        now_ns += step * NS_PER_MS;
        forge_event(input, step < 250 ? now_ns : fuzz_number(input), &event);
        struct event *added = forge_decode(&event, batch);
        if (heap->runner && step % 4 == 0) forge_heap_change(input, heap, now_ns);
        if (added && added->type == EVENT_REAPED && step % 2) added->process_id = EVENT_FROM_RUNNER;
    }
    batch->complete_until_ns = now_ns;
    heap_table_drain(heap->runner, &(struct drain_limits){.now_ns = now_ns}, batch);
    heap_table_order_totals(batch);
    batch_sort(batch);
    recorder_take(recorder, batch);
    heap_table_take_answers(heap->runner, batch);
    if (fuzz_below(input, 4) == 1) recorder_end_period(recorder);
    batch_free(batch);
    return now_ns;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct fuzz_input input = {data, size};
    struct error error;
    char *path = memory_format("/tmp/tickprof-fuzz-%d.db", getpid());
    struct writer *writer = writer_create(path, true, &error);
    if (!writer) fuzz_fail(error.text);

    analysis_set of_heap = (analysis_set[]){0, ANALYSIS_MEMORY, ANALYSES_OF_HEAP}[size % 3];
    struct forged_heap heap = of_heap ? forge_heap_create() : (struct forged_heap){0};
    uint64_t now_ns = clock_now_ns();
    struct profile_sink *sink = profile_sink_create(writer);
    struct recorder *recorder =
        recorder_create(profile_sink_interface(sink),
                        &(struct recorder_options){.command = (char *[]){"main", NULL},
                                                   .tick_ns = INTERVAL_NS,
                                                   .interval_ns = INTERVAL_NS,
                                                   .start_ns = now_ns,
                                                   .analyses = (size % 2 ? ANALYSIS_THREADING : 0) | of_heap,
                                                   .main_id = size % 7 != 0,
                                                   .main_pid = FORGE_FIRST_PID});
    while (input.size) now_ns = take_batch(&input, recorder, &heap, now_ns);
    forge_heap_free(&heap);
    profile_sink_expect_end(sink);
    recorder_finish(recorder, now_ns, 0);
    recorder_free(recorder);
    profile_sink_free(sink);

    bool closed = writer_close(writer, &error);
    writer_free(writer);

    struct profile profile = {0};
    bool readable =
        closed && profile_read(&profile, path, (struct profile_visitor){.on_sample = skip_sample}, &error);
    unlink(path);
    if (!readable) fuzz_fail(error.text);
    profile_free(&profile);
    free(path);
    return 0;
}
