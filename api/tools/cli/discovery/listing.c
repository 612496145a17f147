#include "api/tools/cli/discovery/listing.h"

#include "api/tools/cli/discovery/describe.h"

#include <time.h>

static const char *branch(bool last)
{
    return last ? "└─ " : "├─ ";
}

static const char *trunk(bool last)
{
    return last ? "   " : "│  ";
}

static size_t endpoint_count(const json_t *topic)
{
    return json_array_size(json_object_get(topic, "writers")) +
           json_array_size(json_object_get(topic, "readers"));
}

/* Writers come first. */
static const json_t *endpoint_at(const json_t *topic, size_t index)
{
    const json_t *writers = json_object_get(topic, "writers");
    return index < json_array_size(writers) ? json_array_get(writers, index)
                                            : json_array_get(json_object_get(topic, "readers"),
                                                             index - json_array_size(writers));
}

static char *name_type(const json_t *endpoint)
{
    return cli_format("%s%s", cli_text_of(endpoint, "type"),
                      json_is_true(json_object_get(endpoint, "keyed")) ? " (keyed)" : "");
}

/* The type of all its endpoints, for free(); NULL if they differ. */
static char *name_common_type(const json_t *topic)
{
    CLI_AUTO char *first = name_type(endpoint_at(topic, 0));
    for (size_t i = 1; i < endpoint_count(topic); i++) {
        CLI_AUTO char *other = name_type(endpoint_at(topic, i));
        if (strcmp(first, other) != 0)
            return NULL;
    }
    return name_type(endpoint_at(topic, 0));
}

static void print_identity(const json_t *description)
{
    cli_print(CLI_FAINT, "%s", cli_text_of(description, "guid"));
    cli_print(CLI_PLAIN, "  %s", cli_text_of(description, "program"));
}

static void print_participant(const json_t *participant, bool last)
{
    const json_t *lease = json_object_get(participant, "lease");
    CLI_AUTO char *locators = cli_list_locators(participant, true);
    fputs(branch(last), stdout);
    print_identity(participant);
    printf("\n%s  ", trunk(last));
    if (json_is_real(lease))
        printf("lease %.9g s, ", json_real_value(lease));
    cli_print(CLI_PLAIN, "%sat %s\n", json_is_real(lease) ? "" : "infinite lease, ", locators);
    if (json_is_false(json_object_get(participant, "answers"))) {
        printf("%s  ", trunk(last));
        cli_print(CLI_BAD, "does not answer, so its endpoints are unknown\n");
    }
}

static void print_topic(const json_t *topic, bool last)
{
    CLI_AUTO char *common_type = name_common_type(topic);
    fputs(branch(last), stdout);
    cli_print(CLI_BOLD, "%s", cli_text_of(topic, "name"));
    cli_print(common_type ? CLI_PLAIN : CLI_WARNING, "  %s\n",
              common_type ? common_type : "(several types)");
    for (size_t i = 0, count = endpoint_count(topic); i < count; i++) {
        const json_t *endpoint = endpoint_at(topic, i);
        CLI_AUTO char *qos = cli_summarise_qos(endpoint), *type = name_type(endpoint);
        printf("%s%s%s ", trunk(last), branch(i + 1 == count), cli_text_of(endpoint, "role"));
        print_identity(endpoint);
        printf("\n%s%s  ", trunk(last), trunk(i + 1 == count));
        cli_print(CLI_PLAIN, "%s%s%s\n", common_type ? "" : type, common_type ? "" : ", ", qos);
    }
}

void cli_print_tree(const json_t *listing)
{
    const json_t *participants = json_object_get(listing, "participants"),
                 *topics = json_object_get(listing, "topics");
    size_t count = json_array_size(participants);
    cli_print(CLI_BOLD, "%zu participant%s", count, cli_plural(count));
    cli_print(CLI_PLAIN, " in domain %lld, seen through %s\n",
              json_integer_value(json_object_get(listing, "domain")), cli_text_of(listing, "port"));
    for (size_t i = 0; i < count; i++)
        print_participant(json_array_get(participants, i), i + 1 == count);
    count = json_array_size(topics);
    cli_print(CLI_BOLD, "%zu topic%s\n", count, cli_plural(count));
    for (size_t i = 0; i < count; i++)
        print_topic(json_array_get(topics, i), i + 1 == count);
}

/* Graphviz reads entities in a label too. */
static void put_label_text(const char *text)
{
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "&");
        cli_put_text(stdout, text, length, "\"\\");
        if (text[length])
            fputs("&amp;", stdout);
    }
}

static void put_label(const char *first_line, const char *second_line)
{
    fputs("label=\"", stdout);
    put_label_text(first_line);
    fputs("\\n", stdout);
    put_label_text(second_line);
    fputs("\"];\n", stdout);
}

void cli_print_graph(const json_t *listing)
{
    const json_t *participant, *topic;
    size_t i;
    puts("digraph bora {\n  rankdir=LR;");
    json_array_foreach(json_object_get(listing, "participants"), i, participant) {
        printf("  \"%s\" [shape=box, ", cli_text_of(participant, "guid"));
        put_label(cli_text_of(participant, "program"), cli_text_of(participant, "guid"));
    }
    json_array_foreach(json_object_get(listing, "topics"), i, topic) {
        CLI_AUTO char *type = name_common_type(topic);
        printf("  topic%zu [", i);
        put_label(cli_text_of(topic, "name"), type ? type : "(several types)");
        for (size_t j = 0; j < endpoint_count(topic); j++) {
            const json_t *endpoint = endpoint_at(topic, j), *qos = json_object_get(endpoint, "qos");
            if (strcmp(cli_text_of(endpoint, "role"), "writer") == 0)
                printf("  \"%s\" -> topic%zu [", cli_text_of(endpoint, "participant"), i);
            else
                printf("  topic%zu -> \"%s\" [", i, cli_text_of(endpoint, "participant"));
            CLI_AUTO char *details = cli_format("%s", cli_text_of(qos, "durability"));
            const json_t *partitions = json_object_get(qos, "partitions");
            for (size_t k = 0; k < json_array_size(partitions); k++)
                cli_append_item(&details, "in '%s'",
                                json_string_value(json_array_get(partitions, k)));
            put_label(cli_text_of(qos, "reliability"), details);
        }
    }
    puts("}");
}

void cli_print_event(const json_t *event)
{
    const json_t *endpoint = json_object_get(event, "endpoint");
    const char *what = cli_text_of(event, "event");
    bool gone = strcmp(what, "gone") == 0;
    double time = json_real_value(json_object_get(event, "time"));
    time_t seconds = (time_t)time;
    char clock[16];
    strftime(clock, sizeof clock, "%T", localtime_r(&seconds, &(struct tm){0}));
    cli_print(CLI_FAINT, "%s.%03d ", clock, (int)(1000 * (time - (double)seconds)));
    cli_print(gone ? CLI_WARNING : CLI_GOOD, "%-7s ", what);
    printf("%s ", endpoint ? cli_text_of(endpoint, "role") : "participant");
    print_identity(endpoint ? endpoint : json_object_get(event, "participant"));
    if (endpoint)
        cli_print(CLI_BOLD, "  %s", cli_text_of(endpoint, "topic"));
    if (endpoint && !gone) {
        CLI_AUTO char *qos = cli_summarise_qos(endpoint), *type = name_type(endpoint);
        cli_print(CLI_PLAIN, "  %s, %s", type, qos);
    }
    putchar('\n');
}
