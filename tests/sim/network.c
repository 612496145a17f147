#include "tests/sim/network.h"

#include "pmd/multi/port.h"
#include "tests/support/check.h"

#include <stdio.h>

/* What a round in which anybody did anything costs, so that time passes even under a livelock. */
#define ROUND_TIME BORA_MICROSECOND

/* Steps a host once, and lowers `next` to when it is due again. */
static unsigned step_host(struct sim_host *host, bora_time *next)
{
    struct bora_runtime *runtime = &host->engine->runtime;
    unsigned work = 0;
    for (unsigned i = 0; !host->workers_frozen && i < runtime->worker_count; i++) {
        work += (unsigned)bora_engine_step(host->engine, i);
        *next = bora_earlier(*next, bora_worker_deadline(runtime->workers[i]));
    }
    if (!host->control_frozen) {
        bora_time due;
        work += bora_control_step(&runtime->control, &due);
        *next = bora_earlier(*next, due);
    }
    bora_dispatcher_step(&runtime->dispatcher);
    return work;
}

static void advance(struct bora_simulation *clock, bora_time deadline)
{
    struct sim *sim = BORA_CONTAINER(clock, struct sim, clock);
    sim_port_land(sim);
    unsigned work = 0;
    bora_time next = deadline;
    for (unsigned i = 0; i < sim->host_count; i++)
        if (sim->hosts[i]->engine)
            work += step_host(sim->hosts[i], &next);
    next = bora_earlier(next, bora_timers_deadline(&sim->in_flight));
    clock->now = bora_later(bora_after(clock->now, ROUND_TIME), work ? BORA_TIME_ZERO : next);
}

struct sim *sim_create(uint64_t seed)
{
    struct sim *sim = malloc(sizeof *sim);
    CHECK(sim);
    *sim = (struct sim){.clock = {.now = (bora_time){1000 * BORA_SECOND},
                                  .wall_offset = 1700000000 * BORA_SECOND,
                                  .advance = advance},
                        .random = seed,
                        .delay = 50 * BORA_MICROSECOND,
                        .multicast = true};
    return sim;
}

void sim_destroy(struct sim *sim)
{
    sim->filter = NULL;
    for (unsigned i = 0; i < sim->host_count; i++)
        sim->hosts[i]->workers_frozen = sim->hosts[i]->control_frozen = false;
    for (unsigned i = 0; i < sim->host_count; i++)
        sim_close_host(sim->hosts[i]);
    sim_port_drop_in_flight(sim);
    for (unsigned i = 0; i < sim->host_count; i++) {
        free(sim->hosts[i]->spare);
        free(sim->hosts[i]);
    }
    free(sim);
}

void sim_run(struct sim *sim, bora_duration duration)
{
    SIM_UNTIL(sim, false, duration);
}

static void keep_line(bora_log_level level, const char *line, void *context)
{
    struct sim_host *host = context;
    size_t used = strlen(host->log);
    if (level == BORA_LOG_WARNING)
        snprintf(host->log + used, sizeof host->log - used, "%s\n", line);
    if (getenv("SIM_TRACE"))
        fprintf(stderr, "%.6f host %u: %s\n", (double)host->sim->clock.now.ns / 1e9, host->index,
                line);
}

static struct bora_port *join_spare(struct sim_host *host)
{
    if (!host->spare) {
        CHECK((host->spare = bora_allocate(sizeof *host)));
        host->spare->sim = host->sim;
        host->spare->index = host->index;
        host->spare->buffers = host->buffers;
        host->spare->is_spare = true;
    }
    host->spare->unplugged = host->unplugged;
    sim_port_init(host->spare, host->port.queue_count, host->port.max_datagram);
    struct bora_port *both;
    CHECK(bora_multi_open((struct bora_port *[]){&host->port, &host->spare->port}, 2, 0, &both,
                          &(struct bora_error){""}) == 0);
    return both;
}

void sim_start_host(struct sim_host *host, const struct sim_host_options *options)
{
    static const struct sim_host_options defaults;
    options = options ? options : &defaults;
    bora_engine_options engine = {.peers = options->peers ? options->peers : "",
                                  .worker_count = options->workers ? options->workers : 1,
                                  .participant_indices = options->participant_indices,
                                  .max_sample_size = options->max_sample_size,
                                  .log_level = BORA_LOG_INFO,
                                  .on_log = keep_line,
                                  .log_context = host};
    for (unsigned i = 0; i < engine.worker_count; i++)
        engine.workers[i].mode = BORA_WORKER_CALLER;
    host->unplugged = options->unplugged;
    sim_port_init(host, engine.worker_count, options->max_datagram ? options->max_datagram : 1472);
    int result =
        bora_engine_open_on(&engine, options->spare ? join_spare(host) : &host->port,
                            &host->sim->clock, bora_random(&host->sim->random), &host->engine);
    MUST(result);
    result = bora_participant_create(host->engine, options->domain,
                                     &(bora_participant_options){.lease = options->lease},
                                     &host->participant);
    MUST(result);
}

struct sim_host *sim_add_host(struct sim *sim, const struct sim_host_options *options)
{
    CHECK(sim->host_count < SIM_MAX_HOSTS);
    struct sim_host *host = bora_allocate(sizeof *host);
    CHECK(host);
    host->sim = sim;
    host->index = sim->host_count;
    host->buffers = 4096;
    sim->hosts[sim->host_count++] = host;
    sim_start_host(host, options);
    return host;
}

void sim_close_host(struct sim_host *host)
{
    if (!host->engine)
        return;
    struct bora_runtime *runtime = &host->engine->runtime;
    bora_entities_delete(host->engine);
    const struct bora_discovery *discovery = &runtime->control.discovery;
    CHECK(discovery->proxy_participant_count + discovery->proxy_endpoint_count == 0);
    CHECK(bora_list_empty(&discovery->topics));
    CHECK(!atomic_load(&runtime->table.root), "the match table is not empty");
    CHECK(runtime->control.heap.blocks_in_use == 0);
    for (unsigned i = 0; i < runtime->worker_count; i++) {
        CHECK(runtime->workers[i]->heap.blocks_in_use == 0, "samples leaked");
        CHECK(!runtime->workers[i]->context.timers.first, "a timer outlived its endpoint");
    }
    bora_engine *engine = host->engine;
    host->engine = NULL;
    MUST(bora_engine_close(engine));
}

void sim_crash_host(struct sim_host *host)
{
    host->unplugged = true;
    if (host->spare)
        host->spare->unplugged = true;
    BORA_LIST_EACH(struct bora_dcps_entity, parent, &host->engine->entities, link) {
        BORA_LIST_EACH(struct bora_dcps_entity, child, &parent->children, link) {
            if (child->kind == BORA_DCPS_WRITER)
                ((struct bora_dcps_writer *)child)->linger = 0;
        }
    }
    sim_close_host(host);
}

uint64_t sim_counter(const struct sim_host *host, const char *name)
{
    uint64_t value = 0;
    MUST(bora_engine_counter(host->engine, name, &value));
    return value;
}
