// Sets one thread's samples against its own clock, which tells whose a program's shortfall is. See
// accounts.h.
#ifndef TICKPROF_MODEL_THREAD_ACCOUNTS_H
#define TICKPROF_MODEL_THREAD_ACCOUNTS_H

#include "model/model.h"

// The source has announced the thread.
void thread_accounts_begin(struct thread *thread);

void thread_accounts_on_fine_sample(struct thread *thread, uint64_t time_ns);

// A tick's sample also stands for the ticks that the thread has missed. Returns the part of `cpu_ns` that is
// left for it: time that is unsampled already stays so, and so does time with the signal blocked.
uint64_t thread_accounts_take_tick(struct model *model, struct thread *thread, uint64_t cpu_ns);

// What the thread would lack if its clock showed that.
uint64_t thread_accounts_lack_ns(const struct thread *thread, uint64_t cpu_ns);

// The thread's clock at `now_ns`, just after its process's.
void thread_accounts_take_reading(struct model *model, struct thread *thread,
                                  const struct thread_reading *reading);

// The same at any time.
void thread_accounts_take_clock(struct model *model, struct thread *thread, uint64_t cpu_ns);

// For a thread that has ended unseen between two readings of its process. If it was falling short at the
// first, it is taken to have gone on so, as far as the program's shortfall allows.
void thread_accounts_carry_on(struct thread *thread, uint64_t read_ns, uint64_t end_ns);

// Labels the shortfall: all of it, or what no sample is likely to make up for any more.
void thread_accounts_label_all(struct model *model, struct thread *thread);
void thread_accounts_label_due(struct model *model, struct thread *thread);

// For a thread that ends. `cpu_ns` is its clock, or zero.
void thread_accounts_close(struct model *model, struct thread *thread, uint64_t cpu_ns);

// Whether the oldest stretch should get its label now.
bool thread_accounts_is_due(const struct model *model, const struct shortfall *shortfall);

// Books a difference that may be chance. `since_ns` is when its owner began: if that has seen a pause, the
// difference goes to that side.
void thread_accounts_leave_shortfall(struct model *model, struct thread *thread, struct stretch stretch,
                                     uint64_t since_ns);
void thread_accounts_leave_surplus(struct model *model, struct program *program, uint64_t cpu_ns,
                                   uint64_t since_ns);

#endif
