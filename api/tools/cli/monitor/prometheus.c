/* Snapshots in Prometheus's text format, which wants all the samples of a metric together. */
#include "api/tools/cli/base/output.h"
#include "api/tools/cli/monitor/snapshots.h"

#include <string.h>

static bool is_time(const char *counter)
{
    size_t length = strlen(counter);
    return length > 3 && !strcmp(counter + length - 3, "_ns");
}

/* A metric's name starts with its scope, so that no sum counts a sample both at a reader and at its
 * worker. */
static char *metric_of(const struct cli_snapshots *snapshots, const char *scope,
                       const char *counter)
{
    size_t length = strlen(scope);
    const char *rest = counter;
    if (!strncmp(counter, scope, length) && counter[length] == '.')
        rest += length + 1;
    bool timed = is_time(rest);
    char *metric = cli_format("bora_%s_%.*s%s%s", scope, (int)strlen(rest) - 3 * timed, rest,
                              timed ? "_seconds" : "",
                              json_object_get(snapshots->gauges, counter) ? "" : "_total");
    for (char *dot = metric; (dot = strchr(dot, '.'));)
        *dot = '_';
    return metric;
}

/* A family is the counter's name, and then each engine and scope that has it. */
static void add_to_families(json_t *families, const struct cli_snapshots *snapshots, json_t *engine,
                            const char *kind, json_t *scope)
{
    const char *counter;
    json_t *value;
    json_object_foreach(json_object_get(scope, "counters"), counter, value) {
        CLI_AUTO char *metric = metric_of(snapshots, kind, counter);
        if (!json_object_get(families, metric))
            json_object_set_new(families, metric, json_pack("[s]", counter));
        json_array_append(json_object_get(families, metric), engine);
        json_array_append(json_object_get(families, metric), scope);
    }
}

static void enrol_engine(json_t *families, const struct cli_snapshots *snapshots, json_t *engine)
{
    add_to_families(families, snapshots, engine, "engine", engine);
    add_to_families(families, snapshots, engine, "control", json_object_get(engine, "control"));
    const char *plural;
    json_t *scopes;
    json_object_foreach(engine, plural, scopes) {
        char *kind = cli_need(strndup(plural, strlen(plural) - 1));
        for (size_t i = 0; i < json_array_size(scopes); i++)
            add_to_families(families, snapshots, engine, kind, json_array_get(scopes, i));
        free(kind);
    }
}

/* Prints a scope's labels, except those that the engine has too. */
static void print_labels(json_t *scope, const json_t *engine)
{
    const char *name, *separator = engine ? "," : "";
    json_t *value;
    json_object_foreach(scope, name, value) {
        if (json_object_get(engine, name) || !(json_is_string(value) || json_is_integer(value)))
            continue;
        printf("%s%s=\"", separator, name);
        if (json_is_string(value))
            cli_put_text(stdout, json_string_value(value), json_string_length(value), "\"\\");
        else
            printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
        putchar('"');
        separator = ",";
    }
}

static void print_family(const struct cli_snapshots *snapshots, const char *metric,
                         const json_t *family)
{
    const char *counter = json_string_value(json_array_get(family, 0));
    const char *meaning = cli_text_of(snapshots->meanings, counter);
    printf("# HELP %s ", metric);
    cli_put_text(stdout, meaning, strlen(meaning), "\\");
    printf("\n# TYPE %s %s\n", metric,
           json_object_get(snapshots->gauges, counter) ? "gauge" : "counter");
    for (size_t i = 1; i < json_array_size(family); i += 2) {
        json_t *engine = json_array_get(family, i), *scope = json_array_get(family, i + 1);
        printf("%s{", metric);
        print_labels(engine, NULL);
        print_labels(scope, engine);
        json_int_t value = cli_counter(scope, counter);
        if (is_time(counter))
            printf("} %.9f\n", (double)value / 1e9);
        else
            printf("} %" JSON_INTEGER_FORMAT "\n", value);
    }
}

void cli_print_prometheus(const struct cli_snapshots *snapshots)
{
    json_t *families = json_object(), *family;
    for (size_t i = 0; i < json_array_size(snapshots->engines); i++)
        enrol_engine(families, snapshots, json_array_get(snapshots->engines, i));
    const char *metric;
    json_object_foreach(families, metric, family) {
        print_family(snapshots, metric, family);
    }
    json_decref(families);
}
