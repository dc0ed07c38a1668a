#include "model/start_up.h"

#include "base/clock.h"
#include "base/excess.h"
#include "domain/frame.h"
#include "model/causes.h"
#include "model/labels.h"
#include "model/thread_accounts.h"

#include <sys/param.h>

#define CLOSE_NS (20 * NS_PER_MS) // A fork and an exec so close together get one row.

void start_up_end(struct model *model, struct program *program, uint64_t cpu_ns) {
    struct program_account *account = &program->account;
    struct shortfall *read = &account->shortfall;
    uint64_t start_up_ns = excess(cpu_ns, account->timers_cpu_ns);
    account->timers_cpu_ns += start_up_ns;
    shortfall_cancel(read, excess(read->cpu_ns, start_up_ns), 0);
    struct stretch last = {account->read.time_ns, model->now_ns, .cpu_ns = start_up_ns - read->cpu_ns};
    shortfall_add_across_pauses(read, last, &model->pauses, account->read);
    while (read->cpu_ns) {
        struct stretch stretch = shortfall_take_oldest(read);
        stretch.cause = CAUSE_UNKNOWN;
        shortfall_add(&account->start_up, stretch);
    }
    shortfall_free(read);
    account->read = pauses_read(&model->pauses, model->now_ns);
}

void start_up_label(struct model *model, struct program *program) {
    struct program_account *account = &program->account;
    struct shortfall *start_up = &account->start_up;
    while (start_up->cpu_ns) {
        struct stretch stretch = shortfall_take_oldest(start_up);
        const struct stretch *next = start_up->stretches.items;
        if (start_up->cpu_ns && next->end_ns < stretch.start_ns + CLOSE_NS &&
            next->paused_share == stretch.paused_share) {
            stretch.end_ns = next->end_ns;
            stretch.cpu_ns += shortfall_take_oldest(start_up).cpu_ns;
        }
        labels_put(model, labels_first_thread(model, program), LABEL_START_UP, stretch);
    }
    while (account->before_exec.cpu_ns) {
        struct stretch stretch = shortfall_take_oldest(&account->before_exec);
        stretch.cause = CAUSE_SHORT_PROGRAM;
        thread_accounts_leave_shortfall(model, labels_first_thread(model, program), stretch,
                                        program->start_ns);

        // It is part of `timers_cpu_ns` already.
        account->left_ns -= (int64_t)stretch.cpu_ns;
    }
}
