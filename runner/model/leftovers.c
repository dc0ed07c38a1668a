#include "model/leftovers.h"

#include "base/clock.h"
#include "domain/frame.h"
#include "model/labels.h"

#include <string.h>
#include <sys/param.h>

// Chance seldom leaves so many without a surplus, so the older half is then taken to be real.
enum { MAX_SHORTFALLS = 1024 };

// A row for each of a million tiny threads would swell the profile. So one stands for those of its program
// that follow it closely, up to a tick in all, as a sample does.
#define TINY_NS (250 * NS_PER_US)
#define CLOSELY_NS (10 * NS_PER_MS)

static bool joins_latest(struct model *model, const struct thread *thread, struct stretch stretch) {
    const struct leftovers *leftovers = &model->account.leftovers;
    if (!leftovers->shortfalls.count || stretch.cpu_ns > TINY_NS) return false;
    struct leftover *latest = &leftovers->shortfalls.items[leftovers->shortfalls.count - 1];
    if (latest->thread->program != thread->program || latest->stretch.cause != stretch.cause ||
        latest->stretch.cpu_ns + stretch.cpu_ns > (uint64_t)model->run->tick_ns ||
        stretch.end_ns > latest->stretch.end_ns + CLOSELY_NS ||
        stretch.start_ns + CLOSELY_NS < latest->stretch.start_ns)
        return false;
    latest->stretch.start_ns = MIN(latest->stretch.start_ns, stretch.start_ns);
    latest->stretch.end_ns = MAX(latest->stretch.end_ns, stretch.end_ns);
    latest->stretch.cpu_ns += stretch.cpu_ns;
    return true;
}

static void label_oldest(struct model *model, size_t count) {
    struct leftovers *leftovers = &model->account.leftovers;
    struct leftover *items = leftovers->shortfalls.items;
    for (size_t index = 0; index < count; index++) {
        labels_put(model, items[index].thread, LABEL_UNSAMPLED, items[index].stretch);
        model_release_thread(model, items[index].thread);
    }
    leftovers->shortfalls.count -= count;
    if (count) memmove(items, items + count, leftovers->shortfalls.count * sizeof *items);
}

void leftovers_add_shortfall(struct model *model, struct thread *thread, struct stretch stretch) {
    struct leftovers *leftovers = &model->account.leftovers;
    uint64_t cancelled_ns = MIN(stretch.cpu_ns, leftovers->surplus_ns);
    leftovers->surplus_ns -= cancelled_ns;
    stretch.cpu_ns -= cancelled_ns;
    if (!stretch.cpu_ns || joins_latest(model, thread, stretch)) return;
    if (leftovers->shortfalls.count == MAX_SHORTFALLS) label_oldest(model, MAX_SHORTFALLS / 2);
    thread->references++;
    VECTOR_PUSH(&leftovers->shortfalls, {thread, stretch});
}

void leftovers_add_surplus(struct model *model, uint64_t cpu_ns) {
    struct leftovers *leftovers = &model->account.leftovers;
    while (cpu_ns && leftovers->shortfalls.count) {
        struct leftover *latest = &leftovers->shortfalls.items[leftovers->shortfalls.count - 1];
        uint64_t cancelled_ns = MIN(cpu_ns, latest->stretch.cpu_ns);
        cpu_ns -= cancelled_ns;
        if ((latest->stretch.cpu_ns -= cancelled_ns)) break;
        leftovers->shortfalls.count--;
        model_release_thread(model, latest->thread);
    }
    leftovers->surplus_ns += cpu_ns;
}

void leftovers_flush(struct model *model) { label_oldest(model, model->account.leftovers.shortfalls.count); }

void leftovers_free(struct model *model) {
    VECTOR_EACH (each, &model->account.leftovers.shortfalls) model_release_thread(model, each->thread);
    VECTOR_FREE(&model->account.leftovers.shortfalls);
}
