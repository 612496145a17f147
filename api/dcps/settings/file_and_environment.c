#include "api/dcps/settings/file_and_environment.h"

#include "api/dcps/error.h"
#include "engine/base/log.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#define LARGEST_FILE (1 << 20)
#define PREFIX "BORA_"
#define QUOTE_SIZE 100

/* Stores a key's value, and fails if it is not valid. `name` is the key as the user wrote it. */
static int take(struct bora_setting_sources *sources, const struct bora_setting_key *key,
                const char *name, const char *text, bool append)
{
    char *kept = sources->texts[key - bora_setting_keys];
    size_t used = append ? strlen(kept) : 0;
    if ((size_t)snprintf(kept + used, BORA_SETTING_SIZE - used, "%s%s", used ? "," : "", text) >=
        BORA_SETTING_SIZE - used)
        return BORA_FAIL(-EINVAL, "%s is over %d bytes long", name, BORA_SETTING_SIZE - 1);
    struct bora_error *error = bora_thread_error(), before = *error;
    snprintf(error->text, sizeof error->text, "use %s", key->values);
    if (!*text || key->apply(&(bora_engine_options){0}, kept)) {
        *error = before;
        return 0;
    }
    char quoted[QUOTE_SIZE], cause[sizeof error->text];
    bora_escape(quoted, sizeof quoted, text);
    bora_escape(cause, sizeof cause, error->text);
    return BORA_FAIL(-EINVAL, "%s is '%s': %s", name, quoted, cause);
}

struct file {
    struct bora_setting_sources *sources;
    const char *rest;
    const char *text; /* of the present line, as it was given to inih but never cut short */
    int length;
    unsigned line;
    int result;
};

/* Hands inih a line without its indent, which would continue the last value, or its comment.
 * inih's buffer is short, so it may see only the start of a value. */
static char *next_line(char *line, int capacity, void *argument)
{
    struct file *file = argument;
    if (!*file->rest || file->result < 0)
        return NULL;
    file->line++;
    const char *start = file->rest + strspn(file->rest, " \t");
    const char *end = start + strcspn(start, "\r\n");
    file->rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    int length = 0;
    while (start + length < end &&
           !(strchr("#;", start[length]) && (length == 0 || strchr(" \t", start[length - 1]))))
        length++;
    while (length > 0 && strchr(" \t", start[length - 1]))
        length--;
    file->text = start;
    file->length = length;
    snprintf(line, (size_t)capacity - 1, "%.*s", length, start);
    return line;
}

static int take_line(struct file *file, const char *section, const char *name)
{
    char quoted[QUOTE_SIZE];
    unsigned edits;
    const struct bora_setting_key *key = bora_nearest_setting(name, &edits);
    bora_escape(quoted, sizeof quoted, edits ? name : section);
    if (edits)
        return BORA_FAIL(-EINVAL, "unknown key '%s'; the nearest is '%s'", quoted, key->name);
    if (*section && strcasecmp(section, "bora") != 0)
        return BORA_FAIL(-EINVAL, "%s is in the section [%s]; use [bora], or none", key->name,
                         quoted);
    unsigned *given_on = &file->sources->lines[key - bora_setting_keys];
    if (*given_on && !key->repeats)
        return BORA_FAIL(-EINVAL, "%s was given on line %u already", key->name, *given_on);
    *given_on = file->line;

    const char *end = file->text + file->length,
               *value = file->text + strcspn(file->text, "=:") + 1;
    while (value < end && isspace((unsigned char)*value))
        value++;
    while (value < end && isspace((unsigned char)end[-1]))
        end--;
    char text[BORA_SETTING_SIZE + 1]; /* so that take() sees one that is too long */
    int length = value < end ? (int)(end - value) : 0;
    int quotes = length > 1 && strchr("\"'", *value) && value[length - 1] == *value;
    snprintf(text, sizeof text, "%.*s", length - 2 * quotes, value + quotes);
    return take(file->sources, key, key->name, text, true);
}

static int on_pair(void *argument, const char *section, const char *name, const char *value)
{
    struct file *file = argument;
    (void)value;
    file->result = take_line(file, section, name);
    return 1;
}

static int parse(struct bora_setting_sources *sources, const char *path, const char *text)
{
    static const char mark[] = "\xef\xbb\xbf"; /* so that an indent or a comment may follow it */
    struct file file = {.sources = sources, .rest = text + (strncmp(text, mark, 3) == 0 ? 3 : 0)};
    int bad_line = ini_parse_stream(next_line, &file, on_pair, &file);
    if (bad_line)
        return BORA_FAIL(-EINVAL, "%s:%d: expected KEY = VALUE, or a comment after #", path,
                         bad_line);
    struct bora_error cause = *bora_thread_error();
    return file.result < 0 ? BORA_FAIL(file.result, "%s:%u: %s", path, file.line, cause.text) : 0;
}

static int read_file(struct bora_setting_sources *sources, const char *path)
{
    const char *shown = sources->path;
    bora_escape(sources->path, sizeof sources->path, path);
    FILE *stream = fopen(path, "re");
    char *text = stream ? calloc(1, LARGEST_FILE + 2) : NULL;
    size_t size = text ? fread(text, 1, LARGEST_FILE + 1, stream) : 0;
    int result;
    if (!text || ferror(stream))
        result = bora_fail_errno(bora_thread_error(), "cannot read the configuration %s", shown);
    else if (size > LARGEST_FILE)
        result = BORA_FAIL(-EFBIG, "%s: a configuration file has at most 1 MiB", shown);
    else if (strlen(text) != size)
        result =
            BORA_FAIL(-EINVAL, "%s: it has NUL bytes, as UTF-16 does; save it as UTF-8", shown);
    else
        result = parse(sources, shown, text);
    free(text);
    if (stream)
        fclose(stream);
    return result;
}

/* Other programs may use the prefix too, so it warns only of a name that is close to a
 * setting's. */
static void look_for_misspelling(struct bora_setting_sources *sources)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncmp(*entry, PREFIX, strlen(PREFIX)) != 0)
            continue;
        char name[BORA_VARIABLE_SIZE], meant[BORA_VARIABLE_SIZE];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        unsigned edits;
        const struct bora_setting_key *key = bora_nearest_setting(name + strlen(PREFIX), &edits);
        bora_setting_variable(key, meant);
        if (edits <= (strlen(key->name) < 7 ? 1 : 2) && strcmp(name, meant) != 0)
            snprintf(sources->warning, sizeof sources->warning,
                     "the variable %s is ignored; the nearest is %s", name, meant);
    }
}

/* Gives each key that still has no text its value from the list. */
static int take_defaults(struct bora_setting_sources *sources, const char *const *list)
{
    int result = 0;
    for (; result == 0 && list && *list; list += 2) {
        unsigned edits;
        const struct bora_setting_key *key = bora_nearest_setting(list[0], &edits);
        if (edits || !list[1])
            return BORA_FAIL(-EINVAL, "default_settings has an unknown key, or one with no value");
        if (*sources->texts[key - bora_setting_keys])
            continue;
        sources->is_default[key - bora_setting_keys] = true;
        result = take(sources, key, key->name, list[1], false);
    }
    return result;
}

bool bora_is_default_setting(const struct bora_setting_sources *sources, const char *option)
{
    for (size_t i = 0; i < BORA_KEY_COUNT; i++)
        if (option == sources->texts[i])
            return sources->is_default[i];
    return false;
}

int bora_apply_file_and_environment(bora_engine_options *options,
                                    struct bora_setting_sources *sources)
{
    *sources = (struct bora_setting_sources){0};
    const char *path = options->config ? options->config : secure_getenv(PREFIX "CONFIG");
    int result = path && *path ? read_file(sources, path) : 0;
    if (result == 0)
        result = take_defaults(sources, options->default_settings);
    for (size_t i = 0; result == 0 && i < BORA_KEY_COUNT; i++) {
        const struct bora_setting_key *key = &bora_setting_keys[i];
        char name[BORA_VARIABLE_SIZE];
        bora_setting_variable(key, name);
        const char *text = secure_getenv(name);
        if (text && *text) {
            sources->lines[i] = 0;
            sources->is_default[i] = false;
            result = take(sources, key, name, text, false);
        }
        if (result == 0 && *sources->texts[i])
            key->apply(options, sources->texts[i]);
    }
    look_for_misspelling(sources);
    return result;
}

int bora_name_setting_source(const struct bora_setting_sources *sources, const char *key,
                             int result)
{
    struct bora_error cause = *bora_thread_error();
    for (size_t i = 0; key && i < BORA_KEY_COUNT; i++) {
        if (strcmp(key, bora_setting_keys[i].name) != 0 || !*sources->texts[i])
            continue;
        char name[BORA_VARIABLE_SIZE];
        bora_setting_variable(&bora_setting_keys[i], name);
        if (sources->lines[i])
            return BORA_FAIL(result, "%s:%u: %s", sources->path, sources->lines[i], cause.text);
        return BORA_FAIL(result, "%s: %s", sources->is_default[i] ? key : name, cause.text);
    }
    return result;
}
