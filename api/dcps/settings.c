#include "api/dcps/settings.h"

#include "api/dcps/error.h"
#include "engine/discovery/locator.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* Each costs a datagram to every static peer, in every announcement period. */
#define INDICES_WITH_PEERS 32

_Static_assert(BORA_MAX_WORKERS == BORA_MAX_QUEUES, "a worker has a queue");

/* An option wins over a variable, and an empty variable is an unset one. */
static const char *setting(const char *option, const char *variable, const char *fallback)
{
    const char *value = option ? option : secure_getenv(variable);
    return value && (option || *value) ? value : fallback;
}

const char *bora_port_setting(const bora_engine_options *options)
{
    return setting(options->port, "BORA_PORT", "shm+udp:lo");
}

static int read_verbosity(const bora_engine_options *options, enum bora_severity *verbosity)
{
    static const char *const names[] = {
        [BORA_SILENT] = "off", [BORA_WARNING] = "warning", [BORA_INFO] = "info"};
    if (options->log_level > BORA_LOG_INFO)
        return BORA_FAIL(-EINVAL, "log_level %u is not a bora_log_level", options->log_level);
    const char *name = setting(options->log_level ? names[options->log_level - BORA_LOG_OFF] : NULL,
                               "BORA_LOG", names[BORA_WARNING]);
    for (*verbosity = BORA_SILENT; *verbosity < BORA_LENGTH(names); ++*verbosity)
        if (strcmp(name, names[*verbosity]) == 0)
            return 0;
    return BORA_FAIL(-EINVAL, "BORA_LOG is '%s': use off, warning or info", name);
}

static int read_peers(const bora_engine_options *options, struct bora_runtime_config *config)
{
    static const char separators[] = ", ";
    const char *text = setting(options->peers, "BORA_PEERS", "");
    while (*(text += strspn(text, separators))) {
        int length = (int)strcspn(text, separators);
        char word[32];
        struct in_addr address;
        snprintf(word, sizeof word, "%.*s", length, text);
        if (inet_pton(AF_INET, word, &address) != 1 || !address.s_addr ||
            bora_ip_is_multicast(ntohl(address.s_addr)))
            return BORA_FAIL(-EINVAL, "peer '%.*s' is not a host's IPv4 address, such as 192.0.2.7",
                             length, text);
        if (config->static_peer_count == BORA_MAX_STATIC_PEERS)
            return BORA_FAIL(-EINVAL, "there are more than %d peers", BORA_MAX_STATIC_PEERS);
        config->static_peers[config->static_peer_count++] = ntohl(address.s_addr);
        text += length;
    }
    return 0;
}

static int read_limits(const bora_engine_options *options, struct bora_runtime_config *config)
{
    if (options->max_sample_size > BORA_MAX_SAMPLE_SIZE || options->max_sample_size % 4)
        return BORA_FAIL(-EINVAL, "max_sample_size %u must be a multiple of 4, and at most %u",
                         options->max_sample_size, BORA_MAX_SAMPLE_SIZE);
    config->max_sample_size =
        options->max_sample_size ? options->max_sample_size : BORA_MAX_SAMPLE_SIZE;

    const char *text = setting(NULL, "BORA_PARTICIPANT_INDICES", NULL);
    char *end = NULL;
    unsigned long indices = options->participant_indices;
    if (!indices && text)
        indices = strtoul(text, &end, 10);
    else if (!indices)
        indices = config->static_peer_count ? INDICES_WITH_PEERS : BORA_PARTICIPANT_INDICES;
    if ((end && *end) || indices < 1 || indices > BORA_PARTICIPANT_INDICES)
        return BORA_FAIL(
            -EINVAL, "participant_indices (BORA_PARTICIPANT_INDICES) must be a number from 1 to %d",
            BORA_PARTICIPANT_INDICES);
    config->participant_indices = (unsigned)indices;
    return 0;
}

/* As the kernel prints one, such as "0-3,6". */
static void print_cpus(char *text, size_t capacity, const cpu_set_t *cpus)
{
    size_t length = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE && length < capacity; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        int first = cpu;
        while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, cpus))
            cpu++;
        length +=
            (size_t)snprintf(text + length, capacity - length, first == cpu ? "%s%d" : "%s%d-%d",
                             length ? "," : "", first, cpu);
    }
}

struct placement {
    cpu_set_t allowed;
    cpu_set_t unclaimed;
};

static int give_cpu(struct placement *placement, const char *thread, unsigned cpu, cpu_set_t *cpus)
{
    if (cpu >= CPU_SETSIZE || !CPU_ISSET(cpu, &placement->allowed)) {
        char allowed[200];
        print_cpus(allowed, sizeof allowed, &placement->allowed);
        return BORA_FAIL(-EINVAL, "CPU %u, for %s, is outside the affinity mask, which allows %s",
                         cpu, thread, allowed);
    }
    if (!CPU_ISSET(cpu, &placement->unclaimed))
        return BORA_FAIL(-EINVAL, "CPU %u, for %s, already has a spinning worker", cpu, thread);
    CPU_CLR(cpu, &placement->unclaimed);
    CPU_ZERO(cpus);
    CPU_SET(cpu, cpus);
    return 0;
}

static int place_workers(const bora_engine_options *options, struct placement *placement,
                         struct bora_runtime_config *config)
{
    static const enum bora_run_mode modes[] = {[BORA_WORKER_SLEEPING] = BORA_RUN_SLEEPING,
                                               [BORA_WORKER_PINNED] = BORA_RUN_SPINNING,
                                               [BORA_WORKER_CALLER] = BORA_RUN_BY_CALLER};
    for (unsigned i = 0; i < BORA_MAX_WORKERS; i++) {
        const bora_worker_options *worker = &options->workers[i];
        if (worker->mode >= BORA_LENGTH(modes))
            return BORA_FAIL(-EINVAL, "workers[%u].mode is not a bora_worker_mode", i);
        if (i >= config->worker_count && worker->mode)
            return BORA_FAIL(-EINVAL, "workers[%u] is set, but worker_count is %u", i,
                             config->worker_count);
        if (worker->cpu && worker->mode != BORA_WORKER_PINNED)
            return BORA_FAIL(-EINVAL, "workers[%u].cpu needs the mode BORA_WORKER_PINNED", i);
        config->modes[i] = modes[worker->mode];
        int result = bora_check_reserved(worker->reserved, sizeof worker->reserved);
        if (result == 0 && worker->mode == BORA_WORKER_PINNED)
            result = give_cpu(placement, "a worker", worker->cpu, &config->worker_cpus[i]);
        if (result < 0)
            return result;
    }
    return 0;
}

/* Threads with no CPU of their own keep off the ones that spin, unless there are no others. */
static int place_threads(const bora_engine_options *options, struct bora_runtime_config *config)
{
    struct placement placement;
    if (sched_getaffinity(0, sizeof placement.allowed, &placement.allowed) < 0)
        return BORA_FAIL(-errno, "cannot read the affinity mask: %m");
    placement.unclaimed = placement.allowed;
    int result = place_workers(options, &placement, config);
    if (result < 0)
        return result;
    if (options->control_cpu && !options->pin_control)
        return BORA_FAIL(-EINVAL, "control_cpu needs pin_control");

    cpu_set_t shared = CPU_COUNT(&placement.unclaimed) ? placement.unclaimed : placement.allowed;
    config->control_cpus = shared;
    if (options->pin_control) {
        if ((result =
                 give_cpu(&placement, "control", options->control_cpu, &config->control_cpus)) < 0)
            return result;
        if (CPU_COUNT(&placement.unclaimed))
            shared = placement.unclaimed;
    }
    config->dispatcher_cpus = shared;
    for (unsigned i = 0; i < config->worker_count; i++)
        if (config->modes[i] != BORA_RUN_SPINNING)
            config->worker_cpus[i] = shared;
    return 0;
}

int bora_read_settings(const bora_engine_options *options, struct bora_runtime_config *config)
{
    config->worker_count = options->worker_count ? options->worker_count : 1;
    if (config->worker_count > BORA_MAX_WORKERS)
        return BORA_FAIL(-EINVAL, "worker_count is %u, and the most is %d", config->worker_count,
                         BORA_MAX_WORKERS);
    int result = bora_check_reserved(options->reserved, sizeof options->reserved);
    if (result == 0)
        result = read_verbosity(options, &config->verbosity);
    if (result == 0)
        result = read_peers(options, config);
    if (result == 0)
        result = read_limits(options, config);
    return result < 0 ? result : place_threads(options, config);
}
