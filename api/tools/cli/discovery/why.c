/* bora why: whether each writer of a topic reaches each reader, and if not, why. */
#include "api/tools/cli/discovery/describe.h"
#include "api/tools/cli/discovery/findings.h"
#include "engine/discovery/compatibility.h"
#include "engine/discovery/durability_service.h"
#include "engine/discovery/type_lookup.h"

struct topic_endpoints {
    struct bora_proxy_endpoint **writers; /* then the readers, and NULL */
    struct bora_proxy_endpoint **readers;
    size_t writer_count;
};

/* With the lock, like the next three. Free its `writers`. */
static struct topic_endpoints list_endpoints(const struct cli_domain *domain, const char *topic)
{
    struct topic_endpoints endpoints = {.writers = cli_endpoints_named(domain, topic)};
    for (endpoints.readers = endpoints.writers;
         *endpoints.readers && bora_is_writer(&(*endpoints.readers)->endpoint); endpoints.readers++)
        endpoints.writer_count++;
    return endpoints;
}

/* Types whose identifiers agree need not be fetched. */
static void ask_for_types(const struct topic_endpoints *endpoints)
{
    for (struct bora_proxy_endpoint **reader = endpoints->readers; *reader; reader++) {
        for (struct bora_proxy_endpoint **writer = endpoints->writers; writer < endpoints->readers;
             writer++) {
            const struct bora_endpoint *endpoint = &(*writer)->endpoint;
            if (!((*writer)->lookup && (*reader)->lookup) &&
                bora_relate_types(endpoint, &(*reader)->endpoint, NULL, 0) == BORA_TYPES_UNLEARNT) {
                bora_type_lookup_need(*writer);
                bora_type_lookup_need(*reader);
            }
        }
    }
}

static json_t *describe_pair(const struct bora_proxy_endpoint *writer,
                             const struct bora_proxy_endpoint *reader)
{
    json_t *causes = json_array();
    cli_find_mismatches(causes, writer, reader);
    if (writer->endpoint.qos.of_service && !reader->endpoint.qos.durability)
        cli_add_finding(causes, "stored_only",
                        "For those, make the reader transient-local or more.",
                        "the writer is a durability service's, and has only stored samples");
    bool matched = !json_array_size(causes);
    char why[BORA_LOG_LINE];
    bool by_name =
        matched && bora_is_by_name(&writer->endpoint, &reader->endpoint, why, sizeof why);
    return json_pack("{so sb so so}", "writer", cli_describe_guid(&writer->endpoint.guid),
                     "matched", matched, "causes", causes, "by_name_alone",
                     by_name ? cli_json_text(why) : json_null());
}

static json_t *describe_reader(const struct topic_endpoints *endpoints,
                               const struct bora_proxy_endpoint *reader)
{
    json_t *description = cli_describe_endpoint(reader), *pairs = json_array(),
           *warnings = json_array();
    size_t matches = 0, services = 0;
    for (size_t i = 0; i < endpoints->writer_count; i++) {
        json_t *pair = describe_pair(endpoints->writers[i], reader);
        bool matched = json_is_true(json_object_get(pair, "matched"));
        matches += matched;
        services += matched && endpoints->writers[i]->endpoint.qos.of_service;
        json_array_append_new(pairs, pair);
    }
    if (matches - services > 1 && !bora_entity_is_keyed(reader->endpoint.guid.entity))
        cli_add_finding(
            warnings, "several_writers",
            "If only one is meant to be there, stop the others. Otherwise give the type "
            "a @key that tells them apart.",
            "%zu writers share this keyless topic, so %s", matches - services,
            reader->endpoint.qos.ownership
                ? "only the strongest of them is heard"
                : "their samples mix, and under keep last replace each other");
    json_object_update_new(description, json_pack("{sb so so}", "matched", matches > 0, "pairs",
                                                  pairs, "warnings", warnings));
    return description;
}

static void find_missing_service(json_t *findings, const struct cli_domain *domain,
                                 const struct topic_endpoints *endpoints)
{
    bool needed = false;
    for (struct bora_proxy_endpoint **at = endpoints->writers; *at; at++)
        needed |= bora_outlives_writer(&(*at)->endpoint.qos);
    if (needed && !bora_knows_a_service(domain->local))
        cli_add_finding(findings, "no_durability_service",
                        "Start 'bora durability --store DIR', in this domain and on this port.",
                        "the topic is TRANSIENT or PERSISTENT, but no durability service is "
                        "running, so its samples last only as long as their writers");
}

/* NULL if the command should stop. */
static json_t *diagnose(const struct cli_domain *domain, const struct cli_arguments *arguments)
{
    const char *operand = arguments->operands[0];
    bora_duration wait = cli_duration(arguments, "wait", CLI_LISTEN_TIME);
    if (!cli_domain_listen(domain, arguments))
        return NULL;
    cli_domain_lock(domain);
    CLI_AUTO char *topic = cli_resolve_topic(domain, operand);
    struct topic_endpoints endpoints = list_endpoints(domain, topic);
    ask_for_types(&endpoints);
    cli_domain_unlock(domain);
    free(endpoints.writers);
    bool running = cli_domain_await_types(domain, topic) && cli_await_paths(domain);

    json_t *writers = json_array(), *readers = json_array(), *findings = json_array();
    cli_domain_lock(domain);
    endpoints = list_endpoints(domain, topic);
    unsigned lacking =
        (endpoints.writer_count ? 0 : CLI_WRITERS) | (*endpoints.readers ? 0 : CLI_READERS);
    bool matched = !lacking;
    for (size_t i = 0; i < endpoints.writer_count; i++)
        json_array_append_new(writers, cli_describe_endpoint(endpoints.writers[i]));
    for (struct bora_proxy_endpoint **at = endpoints.readers; *at; at++) {
        json_t *reader = describe_reader(&endpoints, *at);
        matched &= json_is_true(json_object_get(reader, "matched"));
        json_array_append_new(readers, reader);
    }
    find_missing_service(findings, domain, &endpoints);
    cli_find_unreachable(findings, domain);
    json_auto_t *absences = json_array();
    if (lacking)
        cli_find_absent(absences, domain, topic, lacking);
    cli_domain_unlock(domain);
    free(endpoints.writers);

    running = running &&
              (!lacking || cli_find_in_other_domains(findings, domain, operand, lacking, wait));
    json_array_extend(findings, absences);
    json_t *diagnosis = json_pack("{so si sb so so so}", "topic", cli_json_text(topic), "domain",
                                  (int)domain->local->domain, "matched", matched, "writers",
                                  writers, "readers", readers, "findings", findings);
    if (!running)
        json_decref(diagnosis);
    return running ? diagnosis : NULL;
}

static void print_findings(const json_t *findings, int indent, enum cli_style style)
{
    const json_t *finding;
    size_t i;
    json_array_foreach(findings, i, finding) {
        cli_print(style, "%*s%s: ", indent, "", style == CLI_BAD ? "Cause" : "Note");
        cli_print(CLI_PLAIN, "%s.\n", cli_text_of(finding, "text"));
        cli_print(CLI_BOLD, "%*sFix: ", indent, "");
        cli_print(CLI_PLAIN, "%s\n", cli_text_of(finding, "fix"));
    }
}

static void print_endpoint(const json_t *endpoint)
{
    CLI_AUTO char *name = cli_name_endpoint(endpoint);
    cli_print(CLI_PLAIN, "%s\n", name);
}

static void print_reader(const json_t *reader, const json_t *writers)
{
    const json_t *pair;
    size_t i;
    print_endpoint(reader);
    json_array_foreach(json_object_get(reader, "pairs"), i, pair) {
        bool matched = json_is_true(json_object_get(pair, "matched"));
        cli_print(matched ? CLI_GOOD : CLI_BAD, "  %s ", matched ? "matches" : "does not match");
        print_endpoint(json_array_get(writers, i));
        print_findings(json_object_get(pair, "causes"), 4, CLI_BAD);
        if (*cli_text_of(pair, "by_name_alone"))
            cli_print(CLI_FAINT, "    By type name alone: %s.\n",
                      cli_text_of(pair, "by_name_alone"));
    }
    print_findings(json_object_get(reader, "warnings"), 2, CLI_WARNING);
}

static void print_diagnosis(const json_t *diagnosis)
{
    const json_t *writers = json_object_get(diagnosis, "writers"),
                 *readers = json_object_get(diagnosis, "readers");
    size_t writer_count = json_array_size(writers), reader_count = json_array_size(readers),
           unmatched = 0;
    cli_print(CLI_BOLD, "'%s' in domain %lld has %zu writer%s and %zu reader%s.\n",
              cli_text_of(diagnosis, "topic"),
              json_integer_value(json_object_get(diagnosis, "domain")), writer_count,
              cli_plural(writer_count), reader_count, cli_plural(reader_count));
    for (size_t i = 0; i < reader_count; i++) {
        print_reader(json_array_get(readers, i), writers);
        unmatched += json_is_false(json_object_get(json_array_get(readers, i), "matched"));
    }
    for (size_t i = 0; !reader_count && i < writer_count; i++)
        print_endpoint(json_array_get(writers, i));
    print_findings(json_object_get(diagnosis, "findings"), 0, CLI_WARNING);
    if (!reader_count || !writer_count)
        cli_print(CLI_BAD, "Nothing flows: no %s was found.\n",
                  reader_count   ? "writer"
                  : writer_count ? "reader"
                                 : "writer or reader");
    else if (unmatched)
        cli_print(CLI_BAD, "%zu of %zu reader%s will get nothing.\n", unmatched, reader_count,
                  cli_plural(reader_count));
    else
        cli_print(CLI_GOOD, "Every reader is matched.\n");
}

static int run(const struct cli_arguments *arguments)
{
    struct cli_domain domain;
    if (!cli_domain_open(&domain, arguments, cli_write_log))
        return EXIT_FAILURE;
    json_auto_t *diagnosis = diagnose(&domain, arguments);
    cli_domain_close(&domain);
    bool matched = json_is_true(json_object_get(diagnosis, "matched"));
    if (diagnosis && arguments->json)
        cli_print_json(json_incref(diagnosis));
    else if (diagnosis)
        print_diagnosis(diagnosis);
    return matched ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command cli_why = {
    .name = "why",
    .summary = "say why a topic's data is not flowing",
    .description =
        "Says of each writer and reader on a topic, of any vendor, whether they match; and if not, "
        "every cause with its fix. If the topic has no writer or no reader, it looks under similar "
        "names and in the nearest domains, and says what the port cannot see.\n"
        "The exit status is 0 only if there is a reader, and every reader matches a writer.",
    .operands = "TOPIC",
    .lists = true,
    .options = (const struct cli_option[]){CLI_LISTEN_OPTIONS, {0}},
    .examples =
        (const struct cli_example[]){
            {"bora why Demo/SensorData", "A topic on this host."},
            {"bora why --port shm+udp:lo+udp:eth0 /cmd_vel", "A ROS 2 topic, here and on eth0."},
            {0},
        },
    .run = run,
};
