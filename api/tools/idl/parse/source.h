/* Source files: finding them, reading them, and reading each only once. */
#pragma once

#include "api/tools/idl/parse/symbols.h"

struct bora_matched_writer {
    struct bora_model_file *file;
    /* With no byte-order mark, '\n' for every line end, and a NUL only at the end. NULL if the file
     * was read before. */
    const char *text;
};

/* `from` is what asks for it, or zeroed. */
struct bora_matched_writer bora_source_read(struct bora_model *model, const char *path,
                                            struct bora_location from);
struct bora_matched_writer bora_source_from_text(struct bora_model *model, const char *path,
                                                 const char *text, size_t size);

/* These give a path, or NULL if there is no such file. The second looks in `first`, which may be
 * NULL, and then in the include directories. */
const char *bora_source_beside(struct bora_model *model, const char *directory, const char *name);
const char *bora_source_search(struct bora_model *model, const char *first, const char *name);

/* The directory of a path, "." if it names none. */
const char *bora_source_directory(struct bora_model *model, const char *path);

/* Moves a location over `length` bytes of text. */
void bora_source_advance(struct bora_location *where, const char *text, size_t length);

/* "msg", "srv" or "action" for such a ROS 2 file, and NULL for any other. */
const char *bora_source_ros_kind(const char *path);
