#include "runtimes/java/reader/registry.h"

#include "base/memory.h"

#include <string.h>

enum { MAX_BYTES = 256 << 20, ENTRY_OVERHEAD = 96, LONG_LINE_ENTRY = 0xff };

struct java_method {
    struct wire_java_method about;
    char *name, *file; // The file is NULL where unknown.
    uint64_t identity; // A hash of those two.
    size_t size;
    uint8_t lines[];
};

static void free_method(struct java_method *method) {
    if (!method) return;
    free(method->name);
    free(method->file);
    free(method);
}

void java_registry_free(struct java_registry *registry) {
    MAP_EACH (entry, &registry->sites) free(entry->pointer);
    MAP_EACH (entry, &registry->methods) free_method(entry->pointer);
    map_free(&registry->sites);
    map_free(&registry->methods);
    map_free(&registry->locations);
}

struct java_site *java_registry_site(const struct java_registry *registry, uint64_t address) {
    return map_get_pointer(&registry->sites, MAP_KEY(address, 0));
}

const struct java_method *java_registry_method(const struct java_registry *registry, uint64_t address) {
    return map_get_pointer(&registry->methods, MAP_KEY(address, 0));
}

static bool take_room(struct java_registry *registry, size_t size) {
    if (registry->bytes_used + size + ENTRY_OVERHEAD > MAX_BYTES) return false;
    registry->bytes_used += size + ENTRY_OVERHEAD;
    return true;
}

static size_t site_size(const struct wire_java_site *about) {
    return sizeof *about + about->scope_count * sizeof(struct wire_java_scope);
}

bool java_registry_add_site(struct java_registry *registry, const void *payload, size_t size) {
    const struct wire_java_site *about = payload;
    if (size < sizeof *about || about->scope_count > WIRE_JAVA_MAX_SCOPES || size < site_size(about) ||
        about->code >= WIRE_JAVA_CODE_COUNT)
        return false;
    struct java_site *site = java_registry_site(registry, about->address);
    if (site) registry->bytes_used -= site_size(&site->about) + ENTRY_OVERHEAD;
    map_remove(&registry->sites, MAP_KEY(about->address, 0));
    free(site);
    if (!take_room(registry, site_size(about))) return false;

    site = memory_zeroed(1, sizeof *site + about->scope_count * sizeof *site->scopes);
    site->about = *about;
    site->about.name[sizeof about->name - 1] = '\0';
    memcpy(site->scopes, about + 1, about->scope_count * sizeof *site->scopes);
    map_put_pointer(&registry->sites, MAP_KEY(about->address, 0), site);
    return true;
}

// A hidden class, such as a lambda's, has its address after its name, which differs in every run.
static char *method_name(const char *class, const char *method) {
    const char *address = strstr(class, "+0x");
    char *name =
        memory_format("%.*s.%s", (int)(address ? address - class : (long)strlen(class)), class, method);
    for (char *slash = name; (slash = strchr(slash, '/'));) *slash = '.';
    return name;
}

static char *path_in_package(const char *class, const char *file) {
    const char *slash = strrchr(class, '/');
    return *file ? memory_format("%.*s%s", slash ? (int)(slash + 1 - class) : 0, class, file) : NULL;
}

bool java_registry_add_method(struct java_registry *registry, const void *payload, size_t size) {
    const struct wire_java_method *about = payload;
    if (size < sizeof *about) return false;
    const char *next = (const char *)(about + 1), *end = (const char *)payload + size, *texts[3];
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        size_t room = (size_t)(end - next), length = strnlen(next, room);
        if (length == room || length >= WIRE_JAVA_MAX_TEXT) return false;
        texts[index] = next;
        next += length + 1;
    }
    if (about->lines_size > (size_t)(end - next) || about->lines_size > WIRE_JAVA_MAX_LINES) return false;

    struct java_method *method = map_get_pointer(&registry->methods, MAP_KEY(about->address, 0));
    if (method) registry->bytes_used -= method->size + ENTRY_OVERHEAD;
    map_remove(&registry->methods, MAP_KEY(about->address, 0));
    free_method(method);
    if (!take_room(registry, 2 * size)) return false;

    method = memory_zeroed(1, sizeof *method + about->lines_size);
    method->about = *about;
    method->size = 2 * size;
    method->name = method_name(texts[0], texts[1]);
    method->file = path_in_package(texts[0], texts[2]);
    method->identity = map_key_of_string(map_key_of_string(0, texts[2]).first, method->name).first;
    memcpy(method->lines, next, about->lines_size);
    map_put_pointer(&registry->methods, MAP_KEY(about->address, 0), method);
    return true;
}

int32_t java_method_bytecode_slot(const struct java_method *method) { return method->about.bytecode_slot; }

bool java_method_is(const struct java_method *method, const char *name) {
    return method && strcmp(method->name, name) == 0;
}

bool java_method_holds(const struct java_method *method, uint64_t bytecode_address) {
    return bytecode_address - method->about.bytecodes < method->about.bytecode_count;
}

static uint32_t signed_number(struct java_stream *stream) {
    uint32_t number = java_stream_number(stream);
    return number >> 1 ^ -(number & 1);
}

// Each entry is a step in bytecodes and in lines: five and three bits of a byte, or else two signed numbers.
static uint32_t line_of(const struct java_method *method, int64_t bytecode_index) {
    struct java_stream stream = {method->lines, method->lines + method->about.lines_size,
                                 method->about.lowest_byte};
    uint32_t index = 0, line = 0, best_index = 0, best_line = 0;
    while (stream.next < stream.end && *stream.next) {
        uint8_t entry = *stream.next++;
        index += entry == LONG_LINE_ENTRY ? signed_number(&stream) : entry >> 3U;
        line += entry == LONG_LINE_ENTRY ? signed_number(&stream) : entry & 7U;
        if (index > (bytecode_index < 0 ? 0 : bytecode_index) || index < best_index) continue;
        best_index = index;
        best_line = line;
    }
    return best_line <= UINT16_MAX ? best_line : 0;
}

struct described {
    struct frame_description frames[WIRE_JAVA_MAX_SCOPES];
    size_t count;
    struct map_key key;
};

static void add_frame(struct described *described, const struct java_method *method, int64_t bytecode_index) {
    uint32_t line = line_of(method, bytecode_index);
    described->frames[described->count++] =
        (struct frame_description){.function = method->name, .file = method->file, .line = line};
    const uint64_t parts[] = {described->key.first, described->key.second, method->identity, line};
    described->key = map_key_of_bytes(0, parts, sizeof parts);
}

// Interpreted frames come here at every sample, and this key is cheaper than the catalog's.
static location_handle location_of(struct java_registry *registry, const struct described *described) {
    location_handle location = (location_handle)map_get(&registry->locations, described->key);
    if (location) return location;
    struct catalog_location description = {registry->output->module, 0, described->frames, described->count};
    location = catalog_location(registry->output->catalog, &description);
    map_put(&registry->locations, described->key, location);
    return location;
}

static location_handle location_of_stub(struct java_registry *registry, const struct wire_java_site *about) {
    bool is_named = *about->name && !about->scope_count;
    const char *name = about->code == WIRE_JAVA_ENTRY ? "call_stub"
                       : is_named                     ? about->name
                                                      : "[Java method]";
    struct described described = {
        .frames = {{.function = name}}, .count = 1, .key = map_key_of_string(1, name)};
    if (!is_named) described.frames[0].kind = FUNCTION_UNNAMED;
    return location_of(registry, &described);
}

location_handle java_registry_site_location(struct java_registry *registry, struct java_site *site) {
    if (site->location) return site->location;
    struct described described = {.count = 0};
    for (size_t index = site->about.scope_count; index-- > 0;) {
        const struct java_method *method = java_registry_method(registry, site->scopes[index].method);
        site->lacks_methods = !method;
        if (!method) break;
        add_frame(&described, method, site->scopes[index].bytecode_index);
    }
    site->location =
        described.count ? location_of(registry, &described) : location_of_stub(registry, &site->about);
    return site->location;
}

location_handle java_registry_continuation_location(struct java_registry *registry) {
    static const char name[] = JAVA_CONTINUATION ".enterSpecial";
    struct described described = {.frames = {{.function = name, .file = "jdk/internal/vm/Continuation.java"}},
                                  .count = 1,
                                  .key = map_key_of_string(1, name)};
    return location_of(registry, &described);
}

location_handle java_registry_interpreted_location(struct java_registry *registry,
                                                   const struct java_method *method,
                                                   uint64_t bytecode_address) {
    struct described described;
    described.count = 0;
    described.key = MAP_KEY(0, 0);
    bool is_inside = java_method_holds(method, bytecode_address);
    add_frame(&described, method, is_inside ? (int64_t)(bytecode_address - method->about.bytecodes) : 0);
    return location_of(registry, &described);
}
