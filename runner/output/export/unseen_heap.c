#include "output/export/formats.h"

void formats_note_unseen_heap(const struct request *request) {
    struct map told = {0};
    PROFILE_EACH (note, &request->report->profile, notes) {
        if (!heap_note_is_of_unseen(note) || map_get(&told, map_key_of_string(0, note->name))) continue;
        request->page.on_note(note->message);
        map_put(&told, map_key_of_string(0, note->name), true);
    }
    map_free(&told);
}
