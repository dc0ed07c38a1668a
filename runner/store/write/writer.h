// Writes a profile (see store/tables.c). One thread at a time.
//
// A failure sticks: later writes do nothing, and the next commit reports it. What was committed stays
// readable. Ids start at 1, and an id of 0 is stored as NULL.
#ifndef TICKPROF_STORE_WRITE_WRITER_H
#define TICKPROF_STORE_WRITE_WRITER_H

#include "base/error.h"
#include "base/vector.h"
#include "store/rows.h"

#include <stddef.h>

struct writer;

// Claims `path`, or with NULL the next of tickprof-000.db, tickprof-001.db... in the working directory. An
// existing file is an error unless `replace`, and so is a claim by another writer. The file is for its owner
// alone to read, and gets that name at the first commit. Holds only close-on-exec descriptors.
struct writer *writer_create(const char *path, bool replace, struct error *error);

// The same for the first default name, from this one on, that is free.
struct writer *writer_create_numbered(const char *first_name, struct error *error);

// Changes when a protected profile is closed under another name.
const char *writer_path(const struct writer *writer);
int writer_descriptor(const struct writer *writer); // Only for fstat.
bool writer_has_failed(const struct writer *writer);

// A private copy of a profile, in the current format, in which code can be described anew (stored_code.h).
// End it with writer_discard, or with writer_save_copy, which puts it in the original's place in one step and
// frees the writer even if it fails.
struct writer *writer_open_copy(const char *path, struct error *error);
bool writer_save_copy(struct writer *writer, struct error *error);

// These add a row where `row->id` is 0, and set that id; otherwise they update it.
void writer_put_run(struct writer *writer, struct run_row *row);
void writer_put_process(struct writer *writer, struct process_row *row);
void writer_put_program(struct writer *writer, struct program_row *row);
void writer_put_thread(struct writer *writer, struct thread_row *row);
void writer_put_task(struct writer *writer, struct task_row *row);
void writer_put_lock(struct writer *writer, struct lock_row *row);
void writer_put_data_object(struct writer *writer, struct data_object_row *row);
void writer_put_metric(struct writer *writer, struct metric_row *row);

// Likewise, but a sample is left out unless its metric has been put. Values are cut so that a metric's total
// stays within what a reader takes; only for waits, which grow by updates, is that up to the caller.
void writer_put_sample(struct writer *writer, struct sample_row *row);

// These always add a row, and return its id.
uint32_t writer_add_module(struct writer *writer, const struct module_row *row);
uint32_t writer_add_scope(struct writer *writer, uint32_t parent_id, uint32_t task_id);
uint32_t writer_add_access(struct writer *writer, const struct access_row *row);
uint32_t writer_add_stack(struct writer *writer, uint32_t parent_id, uint32_t location_id);
uint32_t writer_add_location(struct writer *writer, uint32_t module_id, uint64_t address,
                             const struct frame_description *frames, size_t frame_count);

// Describes a location anew, with at least as many frames as it had.
void writer_replace_location(struct writer *writer, uint32_t id, uint32_t module_id, uint64_t address,
                             const struct frame_description *frames, size_t frame_count);

void writer_add_span(struct writer *writer, const struct span_row *row);
void writer_add_former_name(struct writer *writer, const struct former_name_row *row);
void writer_add_crash(struct writer *writer, const struct crash_row *row);
void writer_put_note(struct writer *writer, const struct note_row *row);     // Replaces a note of that name.
void writer_put_figure(struct writer *writer, const struct figure_row *row); // Likewise.
void writer_drop_sample(struct writer *writer, uint32_t id);
void writer_drop_note(struct writer *writer, const char *name);

struct sample_range {
    uint32_t metric_id, thread_id;
    uint32_t label_stack_id;  // Of the one label that counts besides the periodic samples.
    int64_t start_ns, end_ns; // The start is not part of it.
};

// Deletes those that were put since about two minutes ago, and returns the sum of their values.
int64_t writer_take_back_samples(struct writer *writer, const struct sample_range *range);

// Multiplies the value of each SAMPLE_FIRST of CPU time that was added since the last call.
void writer_scale_first_samples(struct writer *writer, double factor);

// Makes all that was written so far survive a SIGKILL.
bool writer_commit(struct writer *writer, struct error *error);

// The size that the file has once it is finished, uncommitted rows included.
uint64_t writer_size_bytes(struct writer *writer);

// After a failed commit: drops what that commit lost, gives up the disk space held back for this purpose, and
// accepts writes again, so that the run and its notes can still be closed. Rows that were added since the
// last good commit are gone: refer to none of them, and put again only runs and metrics.
void writer_recover(struct writer *writer);

// Commits, and leaves a single file that is synced to disk. The name stays claimed until writer_free.
bool writer_close(struct writer *writer, struct error *error);
void writer_free(struct writer *writer);

// Frees the writer and removes its files, for a run that never started. Up to the second commit, this brings
// back a file that it replaced.
void writer_discard(struct writer *writer);

// Before the first row: makes the profile outlive whatever the profiled command does to its files. It is then
// written anew, at the latest by writer_close. The functions below are for such a writer.
void writer_protect(struct writer *writer);
void writer_set_command(struct writer *writer, int pid); // Whenever it has started.

// Cheap enough to call often. True, once, when the files have been lost: the next commit makes new ones.
bool writer_watch_files(struct writer *writer);

// The temporary path at which the profile is being written after such a loss, or NULL.
const char *writer_fallback_path(const struct writer *writer);

// For a profile that is closed while the command runs on. writer_release lets others change it. At the
// command's end, writer_settle claims it again, or writes it anew if it has been lost since.
void writer_release(struct writer *writer);
bool writer_settle(struct writer *writer, struct error *error);

// After writer_close or writer_settle: whether writer_path is this profile.
bool writer_has_file(const struct writer *writer);

#endif
