#include "api/tools/idl/parse/source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *bora_source_ros_kind(const char *path)
{
    static const char *const kinds[] = {"msg", "srv", "action"};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < sizeof kinds / sizeof *kinds; i++) {
        if (strcasecmp(extension + 1, kinds[i]) == 0)
            return kinds[i];
    }
    return NULL;
}

void bora_source_advance(struct bora_location *where, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\n') {
            where->line++;
            where->column = 1;
        } else if ((text[i] & 0xc0) != 0x80) {
            where->column++;
        }
    }
}

const char *bora_source_directory(struct bora_model *model, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? bora_model_copy(model, path, slash == path ? 1 : (size_t)(slash - path)) : ".";
}

const char *bora_source_beside(struct bora_model *model, const char *directory, const char *name)
{
    if (bora_idl_of(model)->text_only)
        return NULL;
    const char *path = name;
    if (*name != '/' && strcmp(directory, ".") != 0)
        path = bora_model_format(model, "%s/%s", directory, name);
    return access(path, F_OK) == 0 ? path : NULL;
}

const char *bora_source_search(struct bora_model *model, const char *first, const char *name)
{
    const char *path = first ? bora_source_beside(model, first, name) : NULL;
    for (size_t i = 0; !path && i < bora_idl_of(model)->options.include_dir_count; i++)
        path = bora_source_beside(model, bora_idl_of(model)->options.include_dirs[i], name);
    return path;
}

/* Ends with a slash. NULL if there is no such directory, or no file may be looked at. */
static const char *real_directory(struct bora_model *model, const char *directory)
{
    char real[PATH_MAX];
    if (bora_idl_of(model)->text_only || !realpath(directory, real))
        return NULL;
    return bora_model_format(model, "%s/", strcmp(real, "/") == 0 ? "" : real);
}

/* The directories that a file's outputs keep: such as PACKAGE/msg/ for ROS 2's, and for IDL those
 * below the first include directory that holds it. */
static const char *kept_directories(struct bora_model *model, const char *path)
{
    const char *given = bora_source_directory(model, path);
    const char *directory = real_directory(model, given);
    if (bora_source_ros_kind(path)) {
        if (!directory)
            directory = bora_model_format(model, "%s/", given);
        const char *start = directory + strlen(directory);
        for (int slashes = 0; start > directory && (start[-1] != '/' || ++slashes < 3);)
            start--;
        return start;
    }
    for (size_t i = 0; directory && i < bora_idl_of(model)->options.include_dir_count; i++) {
        const char *root = real_directory(model, bora_idl_of(model)->options.include_dirs[i]);
        if (root && strncmp(directory, root, strlen(root)) == 0)
            return directory + strlen(root);
    }
    return "";
}

static struct bora_model_file *add_file(struct bora_model *model, const char *path)
{
    struct bora_model_file *file = bora_model_allocate(model, sizeof *file);
    file->path = bora_model_copy(model, path, strlen(path));
    *bora_idl_of(model)->next_file = file;
    bora_idl_of(model)->next_file = &file->next;

    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    int length = (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
    file->stem = bora_model_format(model, "%s%.*s", kept_directories(model, path), length, name);
    return file;
}

static char *make_room(struct bora_model *model, struct bora_location where, size_t size)
{
    if (size > BORA_IDL_MAX_SOURCE - bora_idl_of(model)->source_size)
        bora_model_fail(model, where, "there is more than %u MiB of source text",
                        BORA_IDL_MAX_SOURCE >> 20);
    bora_idl_of(model)->source_size += size;
    return bora_model_allocate(model, size + 1);
}

static const char *normalise(struct bora_model *model, struct bora_model_file *file, char *text,
                             size_t size)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t length = 0;
    for (size_t i = strncmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0; i < size; i++) {
        if (text[i] == '\0') {
            struct bora_location where = {file, 1, 1};
            bora_source_advance(&where, text, length);
            bora_model_fail(model, where, "a NUL byte; if this is UTF-16, save it as UTF-8");
        }
        if (text[i] != '\r')
            text[length++] = text[i];
        else if (text[i + 1] != '\n')
            text[length++] = '\n';
    }
    text[length] = '\0';
    return text;
}

struct bora_matched_writer bora_source_from_text(struct bora_model *model, const char *path,
                                                 const char *text, size_t size)
{
    struct bora_model_file *file = add_file(model, path);
    char *copy = memcpy(make_room(model, (struct bora_location){file, 1, 1}, size), text, size);
    return (struct bora_matched_writer){file, normalise(model, file, copy, size)};
}

static _Noreturn void refuse(struct bora_model *model, const char *path, struct bora_location from,
                             const char *cause)
{
    bora_model_fail(model, from, "cannot read %s: %s", path, cause);
}

static void note_include(struct bora_model *model, struct bora_model_file *by,
                         const struct bora_model_file *file)
{
    void **known = bora_table_slot(model, &bora_idl_of(model)->includes,
                                   bora_model_format(model, "%p %p", (void *)by, (void *)file));
    if (*known || by == file)
        return;
    struct bora_model_include *include = bora_model_allocate(model, sizeof *include);
    *include = (struct bora_model_include){file, by->includes};
    by->includes = include;
    *known = include;
}

struct bora_matched_writer bora_source_read(struct bora_model *model, const char *path,
                                            struct bora_location from)
{
    struct stat status;
    if (stat(path, &status) != 0)
        refuse(model, path, from, strerror(errno));
    if (!S_ISREG(status.st_mode))
        refuse(model, path, from, "it is not a regular file");

    void **known = bora_table_slot(
        model, &bora_idl_of(model)->sources,
        bora_model_format(model, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino));
    struct bora_matched_writer source = {*known, NULL};
    if (!source.file) {
        *known = source.file = add_file(model, path);
        char *text = make_room(model, (struct bora_location){source.file, 1, 1}, status.st_size);
        FILE *stream = fopen(path, "rbe");
        if (!stream)
            refuse(model, path, from, strerror(errno));
        size_t size = fread(text, 1, status.st_size, stream);
        int error = ferror(stream) ? errno : 0;
        fclose(stream);
        if (error)
            refuse(model, path, from, strerror(error));
        source.text = normalise(model, source.file, text, size);
    }
    if (from.file)
        note_include(model, from.file, source.file);
    return source;
}
