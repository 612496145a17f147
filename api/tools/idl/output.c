#include "api/tools/idl/output.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The newest is first, so a directory follows what is in it. */
struct bora_output {
    char *path;
    char *temporary; /* NULL for a directory */
    struct bora_output *next;
};

static struct bora_output *push(struct bora_output **outputs, const char *path, bool is_file)
{
    struct bora_output *output = calloc(1, sizeof *output);
    if (!output || !(output->path = strdup(path)) ||
        (is_file && asprintf(&output->temporary, "%s.%ld.tmp", path, (long)getpid()) < 0))
        err(EXIT_FAILURE, "%s", path);
    output->next = *outputs;
    *outputs = output;
    return output;
}

/* A failure shows when the file is opened. */
static void make_parents(struct bora_output **outputs, const char *path)
{
    char *parent = strdupa(path);
    for (char *slash = parent; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(parent, 0777) == 0)
            push(outputs, parent, false);
        *slash = '/';
    }
}

bool bora_output_add(struct bora_output **outputs, const char *path, const char *text)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        warnx("cannot write %s: it is not a regular file", path);
        return false;
    }
    make_parents(outputs, path);
    FILE *stream = fopen(push(outputs, path, true)->temporary, "wx");
    if (!stream && errno == EEXIST) {
        warnx("two inputs would both become %s; name a directory above both with -I", path);
        return false;
    }
    bool written = stream && fputs(text, stream) >= 0;
    if ((stream && fclose(stream) != 0) || !written) {
        warn("cannot write %s", path);
        return false;
    }
    return true;
}

bool bora_output_finish(struct bora_output *outputs, bool keep)
{
    while (outputs) {
        struct bora_output *output = outputs;
        outputs = output->next;
        if (keep && output->temporary && rename(output->temporary, output->path) != 0) {
            warn("cannot write %s", output->path);
            keep = false;
        }
        if (!keep)
            remove(output->temporary ? output->temporary : output->path);
        free(output->temporary);
        free(output->path);
        free(output);
    }
    return keep;
}
