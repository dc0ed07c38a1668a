// Keeps a profile whose files the profiled command deletes, moves or overwrites.
//
// Every row also goes to the spare, a temporary database without a name, from which a new file can be made at
// any time. While the command runs, that file is made in a temporary fallback folder: in the old one it
// could fail an `rm -r` that is under way, and making that folder again could fail a `mkdir`. It returns
// before the end only to a folder that the command is working in.
#include "store/write/rescue.h"

#include "base/clock.h"
#include "base/memory.h"
#include "store/file/connection.h"
#include "store/file/log_index.h"
#include "store/file/names.h"
#include "store/read/source.h"
#include "store/write/copies.h"
#include "store/write/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define WATCH_EVERY_NS (50 * NS_PER_MS)
#define REST_PER_MOVE 10 // So that moves take at most a tenth of the time.
#define MAX_OTHER_NAMES 1000

void writer_protect(struct writer *writer) {
    writer->rescue = memory_zeroed(1, sizeof *writer->rescue);
    writer->rescue->home = memory_copy_string(writer->destination.path);
    if (connection_open_private(&writer->spare.database, "") != SQLITE_OK ||
        copy_create_tables(&writer->spare) != SQLITE_OK ||
        connection_execute(writer->spare.database, "BEGIN") != SQLITE_OK)
        copy_close(&writer->spare);
}

void writer_set_command(struct writer *writer, int pid) {
    writer->rescue->command = pid;
    log_index_catch_faults();
}

// Leaves it in `main`, which ends up closed if there is none.
static void keep_only_spare(struct writer *writer) {
    copies_use_spare(writer);
    const char *file = writer->main.database ? sqlite3_db_filename(writer->main.database, "main") : NULL;
    if (file && *file) copy_close(&writer->main);
}

bool writer_watch_files(struct writer *writer) {
    uint64_t now_ns = clock_now_ns();
    if (!writer->rescue || now_ns < writer->rescue->next_watch_ns) return false;
    writer->rescue->next_watch_ns = now_ns + WATCH_EVERY_NS;
    return copies_notice_loss(writer);
}

const char *writer_fallback_path(const struct writer *writer) {
    return writer->rescue && writer->rescue->fallback_folder && !writer->is_lost ? writer->destination.path
                                                                                 : NULL;
}

// Where the file is now, if it still has a name and our bytes. Free it.
static char *find_file(const struct destination *target) {
    if (!target->path || !footprint_has_bytes(&target->footprint, target->descriptor)) return NULL;
    return files_is_named(target->descriptor, AT_FDCWD, target->path) ? memory_copy_string(target->path)
                                                                      : files_path_of(target->descriptor);
}

static void remove_sides(const struct destination *target) {
    if (target->path) footprint_remove_sides(&target->footprint, target->folder, basename(target->path));
}

static void clear_former(struct rescue *rescue) {
    remove_sides(&rescue->former);
    destination_close(&rescue->former);
}

// What is left of ours stays, since a clean-up may have listed it already. But SQLite would apply our log to
// a database that somebody else has put beside it.
static void poll_former(struct rescue *rescue) {
    const struct destination *former = &rescue->former;
    if (!former->path) return;
    const char *name = basename(former->path);
    char *path = find_file(former);
    bool is_name_taken = faccessat(former->folder, name, F_OK, 0) == 0;
    if (!path && (is_name_taken || !footprint_has_any_side(&former->footprint, former->folder, name)))
        clear_former(rescue);
    free(path);
}

// The destination that the profile has left, or is about to leave, outside a fallback folder.
static struct destination *last_destination(struct writer *writer) {
    return writer->rescue->fallback_folder ? &writer->rescue->former : &writer->destination;
}

// `fallback_folder` is the new one, which this takes over, or NULL.
static void leave_for(struct writer *writer, const struct destination *target, char *fallback_folder) {
    struct rescue *rescue = writer->rescue;
    if (rescue->fallback_folder) {
        destination_withdraw(&writer->destination);
        destination_close(&writer->destination);
        rmdir(rescue->fallback_folder);
        free(rescue->fallback_folder);
    } else {
        rescue->former = writer->destination;
    }
    if (!fallback_folder) clear_former(rescue);
    rescue->fallback_folder = fallback_folder;
    writer->destination = *target;
    writer->is_lost = false;
}

// The copy of a database that has a log claims to have one too.
static const char *fill(struct writer *writer, struct destination *target, sqlite3 **database) {
    sqlite3 *source = writer->spare.database ? writer->spare.database : writer->main.database;
    if (!source) return "there was no room for a temporary copy";
    int result = connection_open_private(database, target->staged_path);
    if (result == SQLITE_OK) result = connection_execute(*database, "PRAGMA locking_mode = EXCLUSIVE");
    if (result == SQLITE_OK) result = connection_copy(source, *database);
    if (result == SQLITE_OK) result = connection_end_log(*database);
    return result == SQLITE_OK ? publish_database(writer, target, database, !writer->is_closed)
                               : copies_describe_result(writer, *database, result);
}

// Writes the profile to a claimed destination, between two transactions, and goes on there.
static bool move_to(struct writer *writer, struct destination *target, char *fallback_folder,
                    struct error *error) {
    sqlite3 *database = NULL;
    const char *cause = fill(writer, target, &database);
    if (cause) {
        error_set(error, "cannot write %s: %s", target->path, cause);
        connection_close(&database);
        destination_withdraw(target);
        destination_close(target);
        return false;
    }
    destination_let_go_of_replaced(target);
    keep_only_spare(writer);
    writer->spare = writer->main;
    writer->main = (struct copy){.database = database};
    leave_for(writer, target, fallback_folder);
    return true;
}

// A side file that is not ours takes the name too, since it would have to go.
static bool claim_free(struct writer *writer, struct destination *target, const char *path,
                       struct error *error) {
    struct destination *last = last_destination(writer);
    if (last->path && strcmp(last->path, path) == 0 && access(path, F_OK) != 0) {
        remove_sides(last);
        claim_release(&last->claim);
    }
    for (enum side_file side = 0; side < SIDE_FILE_COUNT; side++) {
        if (!files_has_side(AT_FDCWD, path, side)) continue;
        error_set(error, "cannot create %s: %s", path, strerror(EEXIST));
        errno = EEXIST;
        return false;
    }
    return destination_claim(target, path, false, error);
}

// To the file that we left, wherever that has gone.
static bool move_back(struct writer *writer, const char *path, struct error *error) {
    struct destination target, *last = last_destination(writer);
    remove_sides(last);
    claim_release(&last->claim);
    if (files_has_side(AT_FDCWD, path, SIDE_WAL) || !destination_claim(&target, path, true, error))
        return false;
    if (files_are_same(target.replaced, last->descriptor)) return move_to(writer, &target, NULL, error);
    destination_close(&target);
    return false;
}

static bool move_to_fallback(struct writer *writer, struct error *error) {
    char *home_folder = names_folder(writer->rescue->home),
         *fallback_folder = files_make_temporary_folder(home_folder);
    free(home_folder);
    if (!fallback_folder) return error_set(error, "cannot create a temporary folder: %m");
    char *path = memory_format("%s/%s", fallback_folder, basename(writer->rescue->home));
    struct destination target;
    bool moved =
        destination_claim(&target, path, false, error) && move_to(writer, &target, fallback_folder, error);
    free(path);
    if (moved) return true;
    rmdir(fallback_folder);
    free(fallback_folder);
    return false;
}

static bool command_works_near(const struct rescue *rescue, const char *path) {
    char *link = memory_format("/proc/%d/cwd", rescue->command), *folder = names_folder(path);
    char *working = realpath(link, NULL);
    bool is_near = working && names_is_within(working, folder);
    free(working);
    free(folder);
    free(link);
    return is_near;
}

static void try_to_return(struct writer *writer) {
    struct error ignored;
    struct destination target;
    const struct rescue *rescue = writer->rescue;
    char *path = find_file(last_destination(writer));
    if (command_works_near(rescue, path ? path : rescue->home)) {
        if (path)
            move_back(writer, path, &ignored);
        else if (claim_free(writer, &target, rescue->home, &ignored))
            move_to(writer, &target, NULL, &ignored);
    }
    free(path);
}

void rescue_poll(struct writer *writer) {
    struct rescue *rescue = writer->rescue;
    uint64_t start_ns = clock_now_ns();
    if (!rescue || !(writer->is_lost || rescue->fallback_folder) || start_ns < rescue->next_move_ns) return;
    struct error ignored;
    if (start_ns >= rescue->return_ns) try_to_return(writer);
    if (writer->is_lost) move_to_fallback(writer, &ignored);
    poll_former(rescue);
    claim_renew(&rescue->former.claim);
    rescue->next_move_ns = start_ns + REST_PER_MOVE * (clock_now_ns() - start_ns);
}

static void make_folders(const char *path) {
    char *folder = names_folder(path);
    if (access(folder, F_OK) != 0 && errno == ENOENT) {
        make_folders(folder);
        char *parent = names_folder(folder);
        if (mkdir(folder, ACCESSPERMS) == 0) files_sync(AT_FDCWD, parent);
        free(parent);
    }
    free(folder);
}

// To the name that was asked for, or one beside it.
static bool move_home(struct writer *writer, struct error *error) {
    const char *home = writer->rescue->home;
    make_folders(home);
    for (unsigned number = 0; number < MAX_OTHER_NAMES; number++) {
        struct destination target;
        char *path = number ? names_alternative(home, number) : memory_copy_string(home);
        bool claimed = claim_free(writer, &target, path, error), is_taken = errno == EEXIST || errno == EBUSY;
        free(path);
        if (claimed) return move_to(writer, &target, NULL, error);
        if (!is_taken) break;
    }
    return false;
}

// The name stays as the user gave it for as long as it leads to the profile.
static void update_name(struct writer *writer) {
    char *resolved = names_resolve(writer->name);
    if (strcmp(resolved, writer->destination.path) != 0) {
        free(writer->name);
        writer->name = memory_copy_string(writer->destination.path);
    }
    free(resolved);
}

bool rescue_end(struct writer *writer, struct error *error) {
    struct rescue *rescue = writer->rescue;
    if (!rescue) return true;
    if (writer->is_lost || rescue->fallback_folder) {
        struct error cause;
        char *path = find_file(last_destination(writer));
        bool is_kept = (path && move_back(writer, path, &cause)) || move_home(writer, &cause) ||
                       !writer->is_lost || move_to_fallback(writer, &cause);
        free(path);
        if (!is_kept)
            return error_set(error, "%s was deleted or replaced, and the profile is lost: %s", writer->name,
                             cause.text);
    }
    keep_only_spare(writer);
    clear_former(rescue);
    update_name(writer);
    return true;
}

void writer_release(struct writer *writer) { claim_release(&writer->destination.claim); }

// `symbolize` puts a new file in the old one's place.
static bool holds_our_runs(const struct writer *writer, const char *path) {
    struct source source;
    struct error ignored;
    if (!source_open(&source, path, &ignored)) return false;
    sqlite3_stmt *runs = source_scan(&source, "runs", "start_unix_ns", &ignored);
    uint32_t count = 0;
    uint64_t last_unix_ns = 0;
    for (; runs && count <= writer->progress.last_ids[TABLE_RUNS] && sqlite3_step(runs) == SQLITE_ROW;
         count++)
        last_unix_ns = (uint64_t)sqlite3_column_int64(runs, 0);
    bool is_ours = count == writer->progress.last_ids[TABLE_RUNS] && last_unix_ns == writer->run_unix_ns;
    sqlite3_finalize(runs);
    source_close(&source);
    return is_ours;
}

bool writer_settle(struct writer *writer, struct error *error) {
    struct destination *held = &writer->rescue->held;
    const char *path = writer->destination.path;
    if (writer->is_lost || writer->destination.staged_path) return true; // As writer_close has said.
    bool is_being_replaced = !destination_claim(held, path, true, error) && errno == EBUSY;
    if (!is_being_replaced && holds_our_runs(writer, path)) {
        update_name(writer);
        return true;
    }
    destination_close(held);
    writer->is_lost = true;
    return rescue_end(writer, error) &&
           (destination_sync(&writer->destination) || error_set(error, "cannot write %s: %m", writer->name));
}

bool writer_has_file(const struct writer *writer) {
    return !writer->is_lost && !writer->destination.staged_path;
}

void rescue_free(struct writer *writer) {
    struct rescue *rescue = writer->rescue;
    if (!rescue) return;
    clear_former(rescue);
    destination_close(&rescue->held);
    free(rescue->fallback_folder);
    free(rescue->home);
    free(rescue);
}
