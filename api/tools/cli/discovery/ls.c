/* bora ls: what is in a domain, as a tree, a graph or JSON, or as it changes. */
#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/discovery/describe.h"
#include "api/tools/cli/discovery/domain.h"
#include "api/tools/cli/discovery/listing.h"
#include "engine/discovery/listener.h"
#include "engine/discovery/proxy_participant.h"

#include <fnmatch.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define MOST_UNPRINTED_EVENTS 65536

static bool is_wanted(const char *pattern, const char *topic)
{
    return !pattern || cli_operand_names(pattern, topic) || fnmatch(pattern, topic, 0) == 0;
}

static int by_key(const void *one, const void *other, void *key)
{
    return strcmp(cli_text_of(*(json_t *const *)one, key),
                  cli_text_of(*(json_t *const *)other, key));
}

/* Takes an array of objects, and gives it back in order of one of their members. */
static json_t *sorted(json_t *array, const char *key)
{
    size_t count = json_array_size(array);
    json_t **items = cli_need(calloc(count + 1, sizeof(void *))), *result = json_array();
    for (size_t i = 0; i < count; i++)
        items[i] = json_array_get(array, i);
    qsort_r(items, count, sizeof(void *), by_key, (void *)key);
    for (size_t i = 0; i < count; i++)
        json_array_append(result, items[i]);
    free(items);
    json_decref(array);
    return result;
}

/* NULL if it has no endpoint in the chosen partitions. */
static json_t *describe_topic(const struct cli_domain *domain, const struct bora_topic_entry *topic)
{
    CLI_AUTO struct bora_proxy_endpoint **endpoints = cli_endpoints_on(topic, domain);
    if (!*endpoints)
        return NULL;
    json_t *writers = json_array(), *readers = json_array();
    for (struct bora_proxy_endpoint **at = endpoints; *at; at++)
        json_array_append_new(bora_is_writer(&(*at)->endpoint) ? writers : readers,
                              cli_describe_endpoint(*at));
    return json_pack("{so so so}", "name", cli_json_text(topic->name), "writers", writers,
                     "readers", readers);
}

static json_t *describe_domain(const struct cli_domain *domain, const char *pattern)
{
    json_t *participants = json_array(), *topics = json_array();
    cli_domain_lock(domain);
    const struct bora_discovery *discovery = domain->local->discovery;
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &domain->local->peers, link) {
        json_t *participant = cli_describe_participant(peer);
        json_object_set_new(participant, "answers",
                            json_boolean(!cli_peer_endpoints_overdue(peer)));
        json_array_append_new(participants, participant);
    }
    BORA_LIST_EACH(struct bora_topic_entry, topic, &discovery->topics, link) {
        json_t *description =
            is_wanted(pattern, topic->name) ? describe_topic(domain, topic) : NULL;
        if (description)
            json_array_append_new(topics, description);
    }
    json_t *port = cli_json_text(discovery->port->name);
    cli_domain_unlock(domain);
    return json_pack("{si so so so}", "domain", (int)domain->local->domain, "port", port,
                     "participants", sorted(participants, "guid"), "topics",
                     sorted(topics, "name"));
}

/* Whether the port could not use an interface, which it has logged. The list would then leave out a
 * whole network, which would mislead a script. */
static bool lacks_interface(const struct cli_domain *domain)
{
    struct bora_port *port = domain->local->discovery->port;
    bool lacks = false;
    cli_domain_lock(domain);
    for (unsigned i = 0; i < bora_port_members(port); i++)
        lacks |= *bora_port_member(port, i)->trouble.text != '\0';
    cli_domain_unlock(domain);
    return lacks;
}

static int list(const struct cli_domain *domain, const struct cli_arguments *arguments)
{
    if (lacks_interface(domain) || !cli_domain_listen(domain, arguments))
        return EXIT_FAILURE;
    json_auto_t *listing = describe_domain(domain, arguments->operands[0]);
    if (!json_array_size(json_object_get(listing, "participants")))
        cli_note("nobody was seen; 'bora why TOPIC' looks for the reason");
    if (arguments->json)
        cli_print_json(json_incref(listing));
    else if (cli_flag(arguments, "dot"))
        cli_print_graph(listing);
    else
        cli_print_tree(listing);
    return EXIT_SUCCESS;
}

/* All of it is under control's lock. */
struct watch {
    struct bora_discovery_listener listener;
    const struct cli_domain *domain;
    const char *pattern;
    json_t *present; /* the last description of each, by GUID */
    json_t *events;  /* yet to be printed */
    size_t missed;
    int wake_fd;
};

/* Takes ownership of `description`. */
static void note_event(struct watch *watch, const char *kind, json_t *description, bool present)
{
    const char *guid = cli_text_of(description, "guid");
    const json_t *before = json_object_get(watch->present, guid);
    const char *event = !present ? "gone" : before ? "changed" : "new";
    bool has_changed = present ? !json_equal(before, description) : before != NULL;
    double now = (double)bora_wall_now().ns / BORA_SECOND;
    if (has_changed && json_array_size(watch->events) == MOST_UNPRINTED_EVENTS)
        watch->missed++;
    else if (has_changed) /* a copy, since the other thread will walk it */
        json_array_append_new(watch->events, json_pack("{sf ss so}", "time", now, "event", event,
                                                       kind, json_deep_copy(description)));
    if (present)
        json_object_set(watch->present, guid, description);
    else
        json_object_del(watch->present, guid);
    json_decref(description);
    eventfd_write(watch->wake_fd, 1);
}

static void on_participant(struct bora_discovery_listener *listener,
                           const struct bora_participant_facts *facts, bool present)
{
    struct watch *watch = BORA_CONTAINER(listener, struct watch, listener);
    struct bora_proxy_participant *peer =
        bora_proxy_participant_find(watch->domain->local, facts->prefix);
    if (peer)
        note_event(watch, "participant", cli_describe_participant(peer), present);
}

static void on_endpoint(struct bora_discovery_listener *listener,
                        const struct bora_endpoint *endpoint, bool present)
{
    struct watch *watch = BORA_CONTAINER(listener, struct watch, listener);
    if (is_wanted(watch->pattern, endpoint->topic->name))
        note_event(watch, "endpoint",
                   cli_describe_endpoint(bora_as_proxy((struct bora_endpoint *)endpoint)),
                   present && cli_is_chosen(watch->domain->partitions, &endpoint->qos));
}

static void print_events(struct watch *watch, bool as_json)
{
    eventfd_read(watch->wake_fd, &(eventfd_t){0});
    cli_domain_lock(watch->domain);
    json_t *events = watch->events, *event;
    size_t missed = watch->missed, i;
    watch->events = json_array();
    watch->missed = 0;
    cli_domain_unlock(watch->domain);
    json_array_foreach(events, i, event) {
        if (as_json)
            cli_print_json(json_incref(event));
        else
            cli_print_event(event);
    }
    json_decref(events);
    if (missed)
        cli_note("%zu changes were left out, since the output was not read in time", missed);
}

static int follow(const struct cli_domain *domain, const struct cli_arguments *arguments)
{
    struct watch watch = {.listener = {on_participant, on_endpoint},
                          .domain = domain,
                          .pattern = arguments->operands[0],
                          .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (watch.wake_fd < 0)
        return cli_fail("cannot make a descriptor: %m");
    watch.present = json_object();
    watch.events = json_array();
    cli_domain_lock(domain);
    bora_discovery_listen(domain->local, &watch.listener);
    cli_domain_unlock(domain);
    while (cli_flush() && cli_wait(watch.wake_fd, BORA_NEVER))
        print_events(&watch, arguments->json);
    cli_domain_lock(domain);
    domain->local->listener = NULL;
    cli_domain_unlock(domain);
    json_decref(watch.present);
    json_decref(watch.events);
    close(watch.wake_fd);
    return EXIT_SUCCESS;
}

static int run(const struct cli_arguments *arguments)
{
    bool watches = cli_flag(arguments, "watch");
    if (cli_flag(arguments, "dot") && (watches || arguments->json))
        return cli_misuse("--dot goes with neither --watch nor --json");
    struct cli_domain domain;
    if (!cli_domain_open(&domain, arguments, cli_write_log))
        return EXIT_FAILURE;
    int status = (watches ? follow : list)(&domain, arguments);
    cli_domain_close(&domain);
    return status;
}

const struct cli_command cli_ls = {
    .name = "ls",
    .summary = "list the participants, topics and endpoints in a domain",
    .description = "Lists the participants in a domain, of any vendor, and each topic with its "
                   "types, writers, readers and their QoS. A PATTERN, which may hold * ? and [], "
                   "chooses the topics.",
    .operands = "[PATTERN]",
    .lists = true,
    .options =
        (const struct cli_option[]){
            {"watch", CLI_FLAG, NULL, "print a line for all that comes, changes or goes",
             .letter = 'w'},
            {"dot", CLI_FLAG, NULL, "print a graph for Graphviz"},
            CLI_LISTEN_OPTIONS,
            {0},
        },
    .examples =
        (const struct cli_example[]){
            {"bora ls", "What runs on this host."},
            {"bora ls --port shm+udp:lo+udp:eth0 'rt/*'", "ROS 2's topics, here and on eth0."},
            {"bora ls --dot | dot -Tsvg >graph.svg", "A picture of who writes and reads what."},
            {0},
        },
    .run = run,
};
