// A location is its number of frames. A frame is its numbers, and then its texts, each ended by NUL.
#include "code/symbols/frame_stream.h"

#include <string.h>

struct numbers {
    uint64_t function_address;
    uint32_t function_line, line;
};

static void write_text(FILE *out, const char *text) {
    if (text) fputs(text, out);
    fputc('\0', out);
}

void frame_stream_write(FILE *out, const struct frame_description *frames, size_t count) {
    fwrite(&count, sizeof count, 1, out);
    for (size_t index = 0; index < count; index++) {
        const struct frame_description *frame = &frames[index];
        struct numbers numbers = {frame->function_address, frame->function_line, frame->line};
        fwrite(&numbers, sizeof numbers, 1, out);
        write_text(out, frame->function);
        write_text(out, frame->aliases);
        write_text(out, frame->function_file);
        write_text(out, frame->function_file_hash);
        write_text(out, frame->file);
        write_text(out, frame->file_hash);
    }
}

static bool read_bytes(struct frame_stream *stream, void *to, size_t size) {
    if ((size_t)(stream->end - stream->next) < size) return false;
    memcpy(to, stream->next, size);
    stream->next += size;
    return true;
}

static bool read_text(struct frame_stream *stream, const char **text) {
    const char *end = memchr(stream->next, '\0', (size_t)(stream->end - stream->next));
    if (!end) return false;
    *text = end > stream->next ? stream->next : NULL;
    stream->next = end + 1;
    return true;
}

bool frame_stream_read(struct frame_stream *stream) {
    size_t count;
    if (!read_bytes(stream, &count, sizeof count)) return false;
    for (stream->frames.count = 0; stream->frames.count < count;) {
        struct numbers numbers;
        if (!read_bytes(stream, &numbers, sizeof numbers)) return false;
        struct frame_description frame = {.function_address = numbers.function_address,
                                          .function_line = numbers.function_line,
                                          .line = numbers.line};
        if (!read_text(stream, &frame.function) || !read_text(stream, &frame.aliases) ||
            !read_text(stream, &frame.function_file) || !read_text(stream, &frame.function_file_hash) ||
            !read_text(stream, &frame.file) || !read_text(stream, &frame.file_hash))
            return false;
        if (!frame.function) frame.function = "";
        VECTOR_PUSH(&stream->frames, frame);
    }
    return true;
}
