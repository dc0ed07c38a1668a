// Keeps a profile whose files the profiled command deletes, moves or overwrites.
//
// Every row also goes to the spare, a temporary database without a name, from which a new file can be made at
// any time. While the command runs, that file is made in a temporary folder, the refuge: in the old one it
// could fail an `rm -r` that is under way, and making that folder again could fail a `mkdir`. It returns
// before the end only to a folder that the command is working in.
#include "store/write/state.h"

#include "base/clock.h"
#include "base/memory.h"
#include "store/file/connection.h"
#include "store/file/log_index.h"
#include "store/file/names.h"
#include "store/read/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define WATCH_EVERY_NS (50 * NS_PER_MS)
#define RETURN_DELAY_NS (300 * NS_PER_MS) // Lets a clean-up end.
#define REST_PER_MOVE 10                  // So that moves take at most a tenth of the time.
#define MAX_OTHER_NAMES 1000

struct rescue {
    char *home; // The absolute path that was asked for.
    pid_t command;
    struct destination former; // The last place outside a refuge, while anything of ours is left there.
    struct destination held;   // Keeps the name claimed after writer_settle.
    char *refuge;              // The folder that `destination` is in, or NULL.
    uint64_t return_ns, next_move_ns, next_watch_ns;
};

void writer_protect(struct writer *writer) {
    writer->rescue = memory_zeroed(1, sizeof *writer->rescue);
    writer->rescue->home = memory_copy_string(writer->destination.path);
    if (connection_open_private(&writer->spare.database, "") != SQLITE_OK ||
        writer_create_tables(writer->spare.database) != SQLITE_OK ||
        connection_execute(writer->spare.database, "BEGIN") != SQLITE_OK)
        writer_close_copy(&writer->spare);
}

void writer_set_command(struct writer *writer, int pid) {
    writer->rescue->command = pid;
    log_index_catch_faults();
}

static void use_spare(struct writer *writer) {
    if (!writer->spare.database) return;
    writer_close_copy(&writer->main);
    writer->main = writer->spare;
    writer->spare = (struct copy){0};
}

// Leaves it in `main`, which ends up closed if there is none.
static void keep_only_spare(struct writer *writer) {
    use_spare(writer);
    const char *file = writer->main.database ? sqlite3_db_filename(writer->main.database, "main") : NULL;
    if (file && *file) writer_close_copy(&writer->main);
}

// Without a spare, SQLite goes on with the files that it has open, whatever became of their names.
bool writer_give_up_files(struct writer *writer) {
    if (!writer->rescue || !writer_has_log(writer)) return false;
    use_spare(writer);
    writer->is_lost = true;
    destination_release_reserve(&writer->destination);
    if (!writer->rescue->refuge) writer->rescue->return_ns = clock_now_ns() + RETURN_DELAY_NS;
    return true;
}

bool writer_watch_files(struct writer *writer) {
    uint64_t now_ns = clock_now_ns();
    if (!writer->rescue || now_ns < writer->rescue->next_watch_ns) return false;
    writer->rescue->next_watch_ns = now_ns + WATCH_EVERY_NS;
    return writer_notice_loss(writer);
}

bool writer_notice_loss(struct writer *writer) {
    if (!writer->rescue || !writer_has_log(writer)) return false;
    return (log_index_has_faulted() || !destination_is_intact(&writer->destination)) &&
           writer_give_up_files(writer);
}

const char *writer_fallback_path(const struct writer *writer) {
    return writer->rescue && writer->rescue->refuge && !writer->is_lost ? writer->destination.path : NULL;
}

// Where the file is now, if it still has a name and our bytes. Free it.
static char *find_file(const struct destination *place) {
    if (!place->path || !footprint_has_bytes(&place->footprint, place->descriptor)) return NULL;
    return files_is_named(place->descriptor, AT_FDCWD, place->path) ? memory_copy_string(place->path)
                                                                    : files_path_of(place->descriptor);
}

static void remove_sides(const struct destination *place) {
    if (place->path) footprint_remove_sides(&place->footprint, place->folder, basename(place->path));
}

static void clear_former(struct rescue *rescue) {
    remove_sides(&rescue->former);
    destination_close(&rescue->former);
}

// What is left of ours stays, since a clean-up may have listed it already. But SQLite would apply our log to
// a database that somebody else has put beside it.
static void tend_former(struct rescue *rescue) {
    const struct destination *former = &rescue->former;
    if (!former->path) return;
    const char *name = basename(former->path);
    char *path = find_file(former);
    bool is_name_taken = faccessat(former->folder, name, F_OK, 0) == 0;
    if (!path && (is_name_taken || !footprint_has_any_side(&former->footprint, former->folder, name)))
        clear_former(rescue);
    free(path);
}

// The place that the profile has left, or is about to leave, outside a refuge.
static struct destination *last_place(struct writer *writer) {
    return writer->rescue->refuge ? &writer->rescue->former : &writer->destination;
}

// `refuge` is the new one, which this takes over, or NULL.
static void leave_for(struct writer *writer, const struct destination *place, char *refuge) {
    struct rescue *rescue = writer->rescue;
    if (rescue->refuge) {
        destination_withdraw(&writer->destination);
        destination_close(&writer->destination);
        rmdir(rescue->refuge);
        free(rescue->refuge);
    } else {
        rescue->former = writer->destination;
    }
    if (!refuge) clear_former(rescue);
    rescue->refuge = refuge;
    writer->destination = *place;
    writer->is_lost = false;
}

// The copy of a database that has a log claims to have one too.
static const char *fill(struct writer *writer, struct destination *place, sqlite3 **database) {
    sqlite3 *source = writer->spare.database ? writer->spare.database : writer->main.database;
    if (!source) return "there was no room for a temporary copy";
    int result = connection_open_private(database, place->staged_path);
    if (result == SQLITE_OK) result = connection_execute(*database, "PRAGMA locking_mode = EXCLUSIVE");
    if (result == SQLITE_OK) result = connection_copy(source, *database);
    if (result == SQLITE_OK) result = connection_end_log(*database);
    return result == SQLITE_OK ? writer_publish(writer, place, database, !writer->is_closed)
                               : writer_describe_result(writer, *database, result);
}

// Writes the profile to a claimed place, between two transactions, and goes on there.
static bool move_to(struct writer *writer, struct destination *place, char *refuge, struct error *error) {
    sqlite3 *database = NULL;
    const char *cause = fill(writer, place, &database);
    if (cause) {
        error_set(error, "cannot write %s: %s", place->path, cause);
        connection_close(&database);
        destination_withdraw(place);
        destination_close(place);
        return false;
    }
    destination_let_go_of_replaced(place);
    keep_only_spare(writer);
    writer->spare = writer->main;
    writer->main = (struct copy){.database = database};
    leave_for(writer, place, refuge);
    return true;
}

// A side file that is not ours takes the name too, since it would have to go.
static bool claim_free(struct writer *writer, struct destination *place, const char *path,
                       struct error *error) {
    struct destination *last = last_place(writer);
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
    return destination_claim(place, path, false, error);
}

// To the file that we left, wherever that has gone.
static bool move_back(struct writer *writer, const char *path, struct error *error) {
    struct destination place, *last = last_place(writer);
    remove_sides(last);
    claim_release(&last->claim);
    if (files_has_side(AT_FDCWD, path, SIDE_WAL) || !destination_claim(&place, path, true, error))
        return false;
    if (files_are_same(place.replaced, last->descriptor)) return move_to(writer, &place, NULL, error);
    destination_close(&place);
    return false;
}

static bool move_to_refuge(struct writer *writer, struct error *error) {
    char *home_folder = names_folder(writer->rescue->home),
         *refuge = files_make_temporary_folder(home_folder);
    free(home_folder);
    if (!refuge) return error_set(error, "cannot create a temporary folder: %m");
    char *path = memory_format("%s/%s", refuge, basename(writer->rescue->home));
    struct destination place;
    bool moved = destination_claim(&place, path, false, error) && move_to(writer, &place, refuge, error);
    free(path);
    if (moved) return true;
    rmdir(refuge);
    free(refuge);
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
    struct destination place;
    const struct rescue *rescue = writer->rescue;
    char *path = find_file(last_place(writer));
    if (command_works_near(rescue, path ? path : rescue->home)) {
        if (path)
            move_back(writer, path, &ignored);
        else if (claim_free(writer, &place, rescue->home, &ignored))
            move_to(writer, &place, NULL, &ignored);
    }
    free(path);
}

void writer_tend_rescue(struct writer *writer) {
    struct rescue *rescue = writer->rescue;
    uint64_t start_ns = clock_now_ns();
    if (!rescue || !(writer->is_lost || rescue->refuge) || start_ns < rescue->next_move_ns) return;
    struct error ignored;
    if (start_ns >= rescue->return_ns) try_to_return(writer);
    if (writer->is_lost) move_to_refuge(writer, &ignored);
    tend_former(rescue);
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
        struct destination place;
        char *path = number ? names_alternative(home, number) : memory_copy_string(home);
        bool claimed = claim_free(writer, &place, path, error), is_taken = errno == EEXIST || errno == EBUSY;
        free(path);
        if (claimed) return move_to(writer, &place, NULL, error);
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

bool writer_end_rescue(struct writer *writer, struct error *error) {
    struct rescue *rescue = writer->rescue;
    if (!rescue) return true;
    if (writer->is_lost || rescue->refuge) {
        struct error cause;
        char *path = find_file(last_place(writer));
        bool is_kept = (path && move_back(writer, path, &cause)) || move_home(writer, &cause) ||
                       !writer->is_lost || move_to_refuge(writer, &cause);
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
static bool holds_our_run(const struct writer *writer, const char *path) {
    struct source source;
    struct error ignored;
    if (!source_open(&source, path, &ignored)) return false;
    sqlite3_stmt *runs = source_scan(&source, "runs", "start_unix_ns", &ignored);
    bool is_ours = runs && sqlite3_step(runs) == SQLITE_ROW &&
                   (uint64_t)sqlite3_column_int64(runs, 0) == writer->run_unix_ns &&
                   sqlite3_step(runs) == SQLITE_DONE;
    sqlite3_finalize(runs);
    source_close(&source);
    return is_ours;
}

bool writer_settle(struct writer *writer, struct error *error) {
    struct destination *held = &writer->rescue->held;
    const char *path = writer->destination.path;
    if (writer->is_lost || writer->destination.staged_path) return true; // As writer_close has said.
    bool is_being_replaced = !destination_claim(held, path, true, error) && errno == EBUSY;
    if (!is_being_replaced && holds_our_run(writer, path)) {
        update_name(writer);
        return true;
    }
    destination_close(held);
    writer->is_lost = true;
    return writer_end_rescue(writer, error) &&
           (destination_sync(&writer->destination) || error_set(error, "cannot write %s: %m", writer->name));
}

bool writer_has_file(const struct writer *writer) {
    return !writer->is_lost && !writer->destination.staged_path;
}

void writer_free_rescue(struct writer *writer) {
    struct rescue *rescue = writer->rescue;
    if (!rescue) return;
    clear_former(rescue);
    destination_close(&rescue->held);
    free(rescue->refuge);
    free(rescue->home);
    free(rescue);
}
