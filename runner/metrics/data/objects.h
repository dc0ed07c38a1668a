// The data objects and accesses of one run, each kept once.
#ifndef TICKPROF_METRICS_DATA_OBJECTS_H
#define TICKPROF_METRICS_DATA_OBJECTS_H

#include "sink/sink.h"

// An object as one sample shows it. The texts are borrowed.
struct sighting {
    enum data_kind kind;
    const char *name, *path;
    stack_handle stack;
    uint64_t start; // Of a variable in its module, since static ones can share a name.
    uint64_t size, block_size;
};

// Empty when zeroed.
struct data_objects {
    struct map objects, accesses;
};

void data_objects_free(struct data_objects *objects);

// Equal for the sightings of one object.
struct map_key data_objects_key(const struct sighting *sighting);

// It lasts as long as `objects`. The sink hears of an object that has grown.
const struct access *data_objects_access(struct data_objects *objects, struct sink *sink,
                                         const struct sighting *sighting, location_handle location,
                                         bool is_exact);

#endif
