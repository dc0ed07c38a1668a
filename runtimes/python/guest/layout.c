#include "runtimes/python/guest/layout.h"

#include "common/bare/bytes.h"

#define OBJECTS .object = {16, 8}, .dict = {32, 40}, .bytes_data = 32

static const struct python_layout fixed_layouts[] = {
    {.minor = 9,
     .runtime_finalizing = 16,
     .interpreter.modules = 856,
     .state = {.interpreter = 16, .thread = 176, .frame = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 104},
     .code = {176, 112, 104, 40, 120, 0},
     .type = {32, 168, 288, 0},
     .string = {32, 2, 48, 72},
     OBJECTS},
    {.minor = 10,
     .runtime_finalizing = 16,
     .interpreter.modules = 856,
     .state = {.interpreter = 16, .thread = 176, .frame = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 96},
     .code = {176, 112, 104, 40, 120, 0},
     .type = {32, 168, 288, 0},
     .string = {32, 2, 48, 72},
     OBJECTS},
    {.minor = 11,
     .runtime_finalizing = 24,
     .interpreter.modules = 888,
     .state = {.interpreter = 16, .thread = 152, .chunk = 296, .frame = 56},
     .cframe = {8, 16},
     .frame = {.size = 72, .previous = 48, .code = 32, .instruction = 56},
     .code = {184, 128, 112, 72, 136, 0},
     .type = {32, 168, 288, 872},
     .string = {32, 2, 48, 72},
     .generator_frame = 80,
     OBJECTS},
    {.minor = 12,
     .runtime_finalizing = 24,
     .interpreter = {.id = 8, .next = 0, .states = 72, .modules = 944},
     .state = {.next = 8, .interpreter = 16, .thread = 136, .chunk = 232, .frame = 56},
     .cframe = {0, 8},
     .frame = {.size = 72, .previous = 8, .code = 0, .instruction = 56},
     .code = {192, 128, 112, 68, 136, 0},
     .type = {32, 168, 288, 880},
     .string = {32, 2, 40, 56},
     .generator_frame = 72,
     OBJECTS},
};

bool python_layout_look_up(struct python_layout *layout, uint32_t version) {
    enum { FINAL_RELEASE = 0xf0 };
    for (size_t index = 0; index < COUNT_OF(fixed_layouts); index++)
        if (version >> 16 == (3U << 8 | fixed_layouts[index].minor) && (version & 0xff) == FINAL_RELEASE)
            return bytes_copy(layout, &fixed_layouts[index], sizeof *layout);
    return false;
}
