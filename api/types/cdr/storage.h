/* What storage.c shares with wstring.c. */
#pragma once

#include <bora/cdr/reader.h>

/* Makes the pointer at `pointer` point to at least `size` bytes, and returns them, or NULL. */
void *bora_cdr_make_room(bora_cdr_reader *in, void *pointer, size_t size);
