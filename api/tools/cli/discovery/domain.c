#include "api/tools/cli/discovery/domain.h"

#include "api/dcps/participant.h"
#include "api/tools/cli/base/stop.h"
#include "engine/discovery/diagnosis.h"
#include "engine/discovery/topic.h"

#include <bora/ros.h>

#define TIME_TO_ANSWER BORA_SECONDS(1)
#define LISTING_TIMEOUT BORA_SECONDS(3)
#define EXPECTATION_SECONDS 30

static const char *const all_partitions[] = {NULL};

/* The configuration is usually that of a running controller. This command ignores its CPUs and
 * priorities, so as not to compete with the controller that it is looking at. */
static void keep_off_reserved_cpus(void)
{
    static const char *const settings[][2] = {
        {"BORA_WORKER_CPUS", "any"},    {"BORA_WORKER_PRIORITIES", "0"},
        {"BORA_CONTROL_CPU", "any"},    {"BORA_CONTROL_PRIORITY", "0"},
        {"BORA_DISPATCHER_CPU", "any"}, {"BORA_DISPATCHER_PRIORITY", "0"},
        {"BORA_LOCK_MEMORY", "no"},
    };
    for (size_t i = 0; i < BORA_LENGTH(settings); i++)
        setenv(settings[i][0], settings[i][1], true);
}

static bool join(struct cli_domain *domain, bora_engine *engine, uint32_t number,
                 bora_duration lease)
{
    *domain = (struct cli_domain){.engine = engine, .partitions = all_partitions};
    if (bora_participant_create(engine, number, &(bora_participant_options){.lease = lease},
                                &domain->participant) < 0)
        return false;
    domain->local = &((struct bora_dcps_participant *)bora_entity_of(domain->participant))->local;
    return true;
}

bool cli_domain_join(struct cli_domain *domain, bora_engine *engine, uint32_t number)
{
    return join(domain, engine, number, 0);
}

bool cli_domain_open(struct cli_domain *domain, const struct cli_arguments *arguments,
                     bora_log_callback *on_log)
{
    return cli_domain_open_leased(domain, arguments, on_log, 0);
}

bool cli_domain_open_leased(struct cli_domain *domain, const struct cli_arguments *arguments,
                            bora_log_callback *on_log, bora_duration lease)
{
    keep_off_reserved_cpus();
    bora_engine *engine =
        cli_open_engine(arguments, (bora_engine_options){.on_log = on_log, .topic_workers = ""});
    if (!engine)
        return false;
    if (join(domain, engine, arguments->domain, lease)) {
        domain->partitions = arguments->partitions;
        return true;
    }
    cli_fail("%s", bora_last_error());
    bora_engine_close(engine);
    return false;
}

void cli_domain_close(struct cli_domain *domain)
{
    bora_engine_close(domain->engine);
}

void cli_domain_lock(const struct cli_domain *domain)
{
    bora_control_lock(&domain->engine->runtime.control);
}

void cli_domain_unlock(const struct cli_domain *domain)
{
    bora_control_unlock(&domain->engine->runtime.control);
}

static bool is_listed(const struct bora_proxy_participant *peer)
{
    for (enum bora_builtin_pair_kind kind = BORA_PUBLICATIONS; kind <= BORA_SUBSCRIPTIONS; kind++)
        if (peer->writers[kind].reader && !bora_has_listed(peer, kind))
            return false;
    return bora_is_validated(peer);
}

bool cli_peer_endpoints_overdue(const struct bora_proxy_participant *peer)
{
    return !is_listed(peer) &&
           bora_before(bora_after(peer->discovered_at, TIME_TO_ANSWER), bora_now());
}

static bool is_settled(const struct cli_domain *domain)
{
    bool settled = true;
    cli_domain_lock(domain);
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &domain->local->peers, link) {
        settled &= is_listed(peer) ||
                   bora_before(bora_after(peer->discovered_at, LISTING_TIMEOUT), bora_now());
    }
    cli_domain_unlock(domain);
    return settled;
}

bool cli_domain_settle(const struct cli_domain *domain, bora_duration wait)
{
    bora_time earliest = bora_after(bora_now(), wait);
    bool running = cli_wait(-1, earliest);
    while (running && !is_settled(domain) &&
           bora_before(bora_now(), bora_after(earliest, LISTING_TIMEOUT)))
        running = cli_sleep(CLI_POLL_PERIOD);
    return running;
}

static bool has_heard(const struct cli_domain *domain, const char *name)
{
    bool heard = false;
    bool is_id = !name[strspn(name, "0123456789")];
    cli_domain_lock(domain);
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &domain->local->peers, link) {
        const struct bora_process *process = &peer->announced.process;
        heard |= is_id ? process->id && process->id == strtoull(name, NULL, 10)
                       : strncmp(process->name, name, sizeof process->name - 1) == 0;
    }
    cli_domain_unlock(domain);
    return heard;
}

bool cli_domain_expect(const struct cli_domain *domain, const struct cli_arguments *arguments,
                       bora_duration wait)
{
    bora_time began = bora_now();
    for (const char **name = arguments->expected; *name; name++) {
        while (!has_heard(domain, *name)) {
            if (bora_before(bora_after(began, BORA_SECONDS(EXPECTATION_SECONDS)), bora_now()))
                return !cli_fail("process '%s' was not heard in %d s", *name, EXPECTATION_SECONDS);
            if (!cli_sleep(CLI_POLL_PERIOD))
                return false;
        }
    }
    bora_duration left = bora_elapsed(bora_now(), bora_after(began, wait));
    return cli_domain_settle(domain, left > 0 ? left : 0);
}

bool cli_domain_listen(const struct cli_domain *domain, const struct cli_arguments *arguments)
{
    return cli_domain_expect(domain, arguments, cli_duration(arguments, "wait", CLI_LISTEN_TIME));
}

struct cli_domain cli_in_all_partitions(const struct cli_domain *domain)
{
    struct cli_domain whole = *domain;
    whole.partitions = all_partitions;
    return whole;
}

bool cli_domain_await_types(const struct cli_domain *domain, const char *topic)
{
    for (;;) {
        bool awaited = false;
        cli_domain_lock(domain);
        CLI_EACH_ENDPOINT(proxy, domain, topic)
            awaited |=
                proxy->lookup && !proxy->endpoint.type.learnt && !proxy->endpoint.type.failure;
        cli_domain_unlock(domain);
        if (!awaited || !cli_sleep(CLI_POLL_PERIOD))
            return !awaited;
    }
}

static int by_role_and_guid(const void *a, const void *b)
{
    const struct bora_endpoint *one = &(*(struct bora_proxy_endpoint *const *)a)->endpoint;
    const struct bora_endpoint *other = &(*(struct bora_proxy_endpoint *const *)b)->endpoint;
    if (bora_is_writer(one) != bora_is_writer(other))
        return bora_is_writer(one) ? -1 : 1;
    return memcmp(bora_public_guid(&one->guid).bytes, bora_public_guid(&other->guid).bytes,
                  sizeof(bora_guid));
}

struct bora_proxy_endpoint **cli_endpoints_on(const struct bora_topic_entry *topic,
                                              const struct cli_domain *domain)
{
    size_t count = 0;
    if (!topic || topic->domain != domain->local->domain)
        return cli_need(calloc(1, sizeof(void *)));
    BORA_LIST_EACH(struct bora_endpoint, endpoint, &topic->proxy_endpoints, topic_link) {
        count++;
    }
    struct bora_proxy_endpoint **endpoints = cli_need(calloc(count + 1, sizeof(void *)));
    count = 0;
    BORA_LIST_EACH(struct bora_endpoint, endpoint, &topic->proxy_endpoints, topic_link) {
        bool only_stores = endpoint->qos.of_service && !bora_is_writer(endpoint);
        if (!only_stores && cli_is_chosen(domain->partitions, &endpoint->qos))
            endpoints[count++] = bora_as_proxy(endpoint);
    }
    qsort(endpoints, count, sizeof(void *), by_role_and_guid);
    return endpoints;
}

struct bora_proxy_endpoint **cli_endpoints_named(const struct cli_domain *domain, const char *topic)
{
    return cli_endpoints_on(
        bora_topic_entry_find(domain->local->discovery, domain->local->domain, topic), domain);
}

static bool has_ros_name(const char *operand, char name[BORA_MAX_NAME + 1])
{
    return *operand == '/' && bora_ros_topic_name(operand, name) == 0;
}

char *cli_resolve_topic(const struct cli_domain *domain, const char *operand)
{
    char ros_name[BORA_MAX_NAME + 1];
    bool is_ros =
        !bora_topic_entry_find(domain->local->discovery, domain->local->domain, operand) &&
        has_ros_name(operand, ros_name);
    return cli_need(strdup(is_ros ? ros_name : operand));
}

bool cli_operand_names(const char *operand, const char *topic)
{
    char ros_name[BORA_MAX_NAME + 1];
    return strcmp(operand, topic) == 0 ||
           (has_ros_name(operand, ros_name) && strcmp(ros_name, topic) == 0);
}

struct bora_endpoint cli_copy_endpoint(const struct bora_endpoint *endpoint)
{
    struct bora_endpoint copy = {.guid = endpoint->guid,
                                 .type.old_objects = endpoint->type.old_objects,
                                 .type.wchar_size = endpoint->type.wchar_size,
                                 .type.encoding = endpoint->type.encoding};
    bora_endpoint_describe(&copy, endpoint->type_name, endpoint->type.information, &endpoint->qos);
    cli_need(copy.type_name);
    return copy;
}
