// What a tick says of tags.
#ifndef TICKPROF_COMPANIONS_HEAP_TAG_READER_H
#define TICKPROF_COMPANIONS_HEAP_TAG_READER_H

#include "host.h"

host_tag_reader tag_reader_read;

// There was no room for a block's tag.
void tag_reader_note_untagged(void);

#endif
