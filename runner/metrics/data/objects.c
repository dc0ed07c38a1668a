#include "metrics/data/objects.h"

#include "base/memory.h"

#include <sys/param.h>

// A program can make up names for threads and files without end. Further ones go without.
enum { MAX_NAMED_OBJECTS = 1 << 16 };

void data_objects_free(struct data_objects *objects) {
    MAP_EACH (entry, &objects->objects) {
        struct data_object *object = entry->pointer;
        free(object->name);
        free(object->path);
        free(object);
    }
    MAP_EACH (entry, &objects->accesses) free(entry->pointer);
    map_free(&objects->objects);
    map_free(&objects->accesses);
}

struct map_key data_objects_key(const struct sighting *sighting) {
    uint64_t words[] = {sighting->kind, sighting->stack, sighting->start,
                        sighting->name ? map_key_of_string(0, sighting->name).first : 0,
                        sighting->path ? map_key_of_string(0, sighting->path).first : 0};
    return map_key_of_bytes(0, words, sizeof words);
}

static struct data_object *intern(struct data_objects *objects, struct sighting sighting) {
    struct data_object *object = map_get_pointer(&objects->objects, data_objects_key(&sighting));
    if (!object && objects->objects.count >= MAX_NAMED_OBJECTS &&
        (sighting.kind == DATA_FILE || sighting.kind == DATA_STACK)) {
        sighting.name = sighting.path = NULL;
        object = map_get_pointer(&objects->objects, data_objects_key(&sighting));
    }
    if (object) return object;
    object = memory_zeroed(1, sizeof *object);
    *object = (struct data_object){sighting.kind,
                                   sighting.name ? memory_copy_string(sighting.name) : NULL,
                                   sighting.path ? memory_copy_string(sighting.path) : NULL,
                                   sighting.stack,
                                   sighting.start,
                                   sighting.size,
                                   sighting.block_size};
    map_put_pointer(&objects->objects, data_objects_key(&sighting), object);
    return object;
}

const struct access *data_objects_access(struct data_objects *objects, struct sink *sink,
                                         const struct sighting *sighting, location_handle location,
                                         bool is_exact) {
    struct data_object *object = intern(objects, *sighting);
    if (sighting->size > object->size || sighting->block_size > object->block_size) {
        object->size = MAX(object->size, sighting->size);
        object->block_size = MAX(object->block_size, sighting->block_size);
        sink->put_data_object(sink, object);
    }
    struct map_key key = MAP_KEY(object, (uint64_t)location << 1 | is_exact);
    struct access *access = map_get_pointer(&objects->accesses, key);
    if (!access)
        map_put_pointer(&objects->accesses, key,
                        access = memory_copy(&(struct access){object, location, is_exact}, sizeof *access));
    return access;
}
