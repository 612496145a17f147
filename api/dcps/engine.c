#include "api/dcps/entity.h"
#include "api/dcps/settings/settings.h"
#include "api/dcps/waitset_entries.h"
#include "api/types/xtypes/type_system.h"
#include "engine/monitor/monitor.h"
#include "pmd/open.h"
#include "pmd/os/numa.h"

#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

static void write_log(enum bora_severity severity, const char *line, void *argument)
{
    const bora_engine *engine = argument;
    if (engine->on_log)
        engine->on_log(severity == BORA_WARNING ? BORA_LOG_WARNING : BORA_LOG_INFO, line,
                       engine->log_context);
    else
        fprintf(stderr, "bora: %s%s\n", severity == BORA_WARNING ? "warning: " : "", line);
}

/* Whether an interface may yet get an address on the peer's network. */
static bool may_come_to_reach(struct bora_port *port, uint32_t ip)
{
    for (unsigned i = 0; i < bora_port_members(port); i++) {
        const struct bora_port *member = bora_port_member(port, i);
        bool awaits_ip4 = bora_ip_is_ip6_host(member->ip) && !strstr(member->name, BORA_SPEC_IPV6);
        if (*member->trouble.text || (awaits_ip4 && !bora_ip_is_ip6_host(ip)))
            return true;
    }
    return false;
}

/* The peers are parsed again here, since only the open port can give an IPv6 address its handle.
 * One that is out of reach is a mistake, unless it comes from another middleware's configuration,
 * which may list every network that the host is ever on. */
static int take_peers(struct bora_settings *settings, struct bora_port *port)
{
    const char *text = settings->options.peers;
    uint32_t *peers = settings->config.static_peers;
    int count = bora_parse_peers(text ? text : "", port->ip6, peers);
    settings->config.static_peer_count = 0;
    for (int i = 0; i < count; i++) {
        uint32_t ip = peers[i];
        bool is_ip6 = bora_ip_is_ip6_host(ip);
        if (!is_ip6 || port->ip6)
            peers[settings->config.static_peer_count++] = ip;
        if (port->ops->reach(port, ip) != BORA_REACH_NONE || may_come_to_reach(port, ip))
            continue;
        struct bora_error cause;
        bora_fail(&cause, 0, "peer %s cannot be reached through %s: name a port on its network, %s",
                  is_ip6 && !port->ip6 ? "on IPv6" : bora_ip_text(port->ip6, ip).text, port->name,
                  is_ip6 ? "such as udp:eth0" BORA_SPEC_IPV6 : "or give this one a gateway");
        if (!bora_is_default_setting(&settings->sources, text))
            return BORA_FAIL(-ENETUNREACH, "%s", cause.text);
        snprintf(settings->sources.warning, sizeof settings->sources.warning, "%.159s", cause.text);
    }
    return count < 0 ? count : 0;
}

/* An engine that cannot be watched still works. */
static void open_monitor(bora_engine *engine, const cpu_set_t *cpus)
{
    struct bora_control *control = &engine->runtime.control;
    struct bora_error error;
    if ((engine->monitor = bora_monitor_open(&engine->runtime, cpus, &error)))
        return;
    bora_control_lock(control);
    bora_log(control->discovery.log, BORA_WARNING, "bora top will not see this engine: %s",
             error.text);
    bora_control_unlock(control);
}

static int start(struct bora_settings *settings, struct bora_port *port, bora_engine **opened)
{
    const bora_engine_options *options = &settings->options;
    struct bora_runtime_config *config = &settings->config;
    int result = take_peers(settings, port);
    bora_engine *engine = result == 0 ? bora_allocate(sizeof *engine) : NULL;
    if (!engine) {
        port->ops->close(port);
        return result < 0 ? result : bora_out_of_memory();
    }
    bora_list_init(&engine->entities);
    bora_mutex_init(&engine->qos_lock);
    engine->node = settings->placement.node;
    engine->marks = settings->placement.marks;
    engine->multicast = options->multicast;
    snprintf(engine->topic_workers, sizeof engine->topic_workers, "%s", options->topic_workers);
    engine->on_log = options->on_log;
    engine->log_context = options->log_context;
    config->types = &bora_xtypes;
    config->log_sink = write_log;
    config->log_argument = engine;
    if ((result = bora_runtime_open(&engine->runtime, port, config, bora_thread_error())) < 0) {
        free(engine);
        return result;
    }
    if (!config->simulation && !options->no_monitor)
        open_monitor(engine, &config->dispatcher.cpus);
    *opened = engine;
    return 0;
}

int bora_engine_open_on(const bora_engine_options *options, struct bora_port *port,
                        struct bora_simulation *simulation, uint64_t seed, bora_engine **engine)
{
    struct bora_settings settings;
    int result = bora_read_settings(options, &settings);
    settings.config.seed = seed;
    settings.config.simulation = simulation;
    if (result < 0)
        port->ops->close(port);
    else if ((result = start(&settings, port, engine)) < 0)
        bora_cpu_marks_clear(&settings.placement.marks);
    return result;
}

static struct bora_process this_process(void)
{
    struct bora_process process = {.id = (uint32_t)getpid()};
    gethostname(process.host, sizeof process.host - 1);
    snprintf(process.name, sizeof process.name, "%s", program_invocation_short_name);
    return process;
}

/* Memory is locked last, so that the engine's own counts against the limit now and not later. */
static int finish_opening(const struct bora_settings *settings, bora_engine **engine)
{
    struct bora_control *control = &(*engine)->runtime.control;
    const char *warnings[] = {settings->sources.warning, settings->placement.warning};
    for (size_t i = 0; i < BORA_LENGTH(warnings); i++) {
        if (!*warnings[i])
            continue;
        bora_control_lock(control);
        bora_log(control->discovery.log, BORA_WARNING, "%s", warnings[i]);
        bora_control_unlock(control);
    }
    int result = settings->options.lock_memory ? bora_lock_memory() : 0;
    if (result < 0) {
        bora_engine_close(*engine);
        *engine = NULL;
    }
    return result;
}

static int open_port_and_start(struct bora_settings *settings, bora_engine **engine)
{
    uint64_t seeds[2];
    if (getentropy(seeds, sizeof seeds) < 0)
        return BORA_FAIL(-errno, "cannot get random bytes: %m");
    settings->config.seed = seeds[0];
    settings->config.process = this_process();
    struct bora_port_config port_config = {
        .spec = settings->options.port,
        .queue_count = settings->config.worker_count,
        .attach_eal = settings->options.attach_eal,
        .nobody_sleeps = true,
        .no_multicast = settings->options.multicast == BORA_ALLOW_NO_MULTICAST,
        .multicast_ttl = (uint8_t)settings->options.multicast_ttl,
        .seed = seeds[1]};
    for (unsigned i = 0; i < settings->config.worker_count; i++)
        port_config.nobody_sleeps &= settings->config.modes[i] != BORA_RUN_SLEEPING;
    struct bora_port *port;
    int result = bora_port_open(&port_config, &port, bora_thread_error());
    return result < 0 ? result : start(settings, port, engine);
}

int bora_engine_open(const bora_engine_options *options, bora_engine **engine)
{
    static const bora_engine_options defaults;
    options = options ? options : &defaults;
    *engine = NULL;
    struct bora_settings settings;
    int result = bora_refuse_in_callback();
    if (result < 0 || (result = bora_read_settings(options, &settings)) < 0)
        return result;

    bool near = bora_numa_enter(settings.placement.node);
    if ((result = open_port_and_start(&settings, engine)) < 0)
        bora_cpu_marks_clear(&settings.placement.marks);
    bora_numa_leave(near);
    return *engine ? finish_opening(&settings, engine) : result;
}

int bora_engine_close(bora_engine *engine)
{
    int result = engine ? bora_refuse_in_callback() : 0;
    if (!engine || result < 0)
        return result;
    if (bora_current_dispatcher)
        return bora_refuse(-EDEADLK, "a listener or log callback may not close an engine");
    bora_entities_delete(engine);
    bora_runtime_stop_workers(&engine->runtime);
    bora_monitor_close(engine->monitor);
    bora_runtime_close(&engine->runtime);
    bora_slots_destroy(&engine->slots); /* after the runtime, whose threads may still use them */
    bora_waitset_entries_destroy(engine->spare_entries);
    free(engine->default_participant_qos);
    pthread_mutex_destroy(&engine->qos_lock);
    bora_cpu_marks_clear(&engine->marks);
    free(engine);
    return 0;
}

int bora_engine_step(bora_engine *engine, unsigned worker)
{
    if (worker >= engine->runtime.worker_count ||
        engine->runtime.workers[worker]->mode != BORA_RUN_BY_CALLER)
        return bora_refuse(-EINVAL, "only a worker in the mode BORA_WORKER_CALLER can be stepped");
    if (bora_current_worker)
        return bora_refuse_in_callback();
    bora_worker_adopt(engine->runtime.workers[worker]);
    return (int)bora_worker_poll(engine->runtime.workers[worker]);
}

int64_t bora_engine_now(const bora_engine *engine)
{
    return (int64_t)bora_time_of(engine).ns;
}
