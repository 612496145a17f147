#include "tests/fuzz/receive/scene.h"

#include "tests/sim/forge.h"
#include "tests/support/probe.h"

#define MAX_DATAGRAM 548 /* so that modest samples and announcements come in fragments */
#define MAX_EXAMPLES 512
#define KINDS 4

struct side {
    struct sim_host *host;
    struct bora_prefix prefix;
    bora_writer *writers[KINDS];
    bora_reader *readers[KINDS];
};

static struct sim *sim;
static struct side own, peer;
static unsigned long_waits;
static struct example examples[MAX_EXAMPLES];
static unsigned example_count;

static struct sim_host *add_host(unsigned workers)
{
    return sim_add_host(sim, &(struct sim_host_options){.workers = workers,
                                                        .lease = BORA_SECONDS(1),
                                                        .max_sample_size = 1 << 18,
                                                        .max_datagram = MAX_DATAGRAM});
}

static bora_writer *add_writer(bora_topic *topic, bora_qos qos)
{
    bora_writer *writer;
    qos.max_blocking_time = BORA_NO_WAIT;
    MUST(bora_writer_create(topic, &(bora_writer_options){.qos = qos, .linger = BORA_NO_WAIT},
                            &writer));
    return writer;
}

static void add_endpoints(struct side *side)
{
    side->prefix = bora_guid_load(bora_participant_guid(side->host->participant).bytes).prefix;
    bora_qos kinds[KINDS] = {RELIABLE, BEST_EFFORT, LATCHED(2), RELIABLE};
    for (unsigned i = 0; i < KINDS; i++) {
        bora_topic *topic;
        MUST(bora_topic_create(
            side->host->participant, (char[]){(char)('a' + i), '\0'}, &Probe_type,
            &(bora_topic_options){.home_worker = side == &own ? i % 2 : 0}, &topic));
        side->writers[i] = add_writer(topic, kinds[i]);
        kinds[i].max_samples = i == KINDS - 1 ? 2 : 0; /* a reader that is soon full */
        side->readers[i] = make_reader(topic, kinds[i]);
    }
}

static void write_all(const struct side *side, uint32_t number)
{
    for (unsigned i = 0; i < KINDS; i++) {
        int result = probe_write(side->writers[i], number % 3, number, number % 2 ? 1200 : 8);
        CHECK(result == 0 || result == -ETIMEDOUT, "%s", bora_last_error());
    }
}

/* Whatever was let into a history must decode. */
static void take_all(const struct side *side)
{
    Probe probe = {0};
    for (unsigned i = 0; i < KINDS; i++)
        for (int taken = 1; taken;)
            MUST(taken = Probe_take(side->readers[i], &probe, NULL, 1));
    Probe_free(&probe);
}

/* With any filter set, the simulator checks that what engines send is well formed. */
static bool pass(const struct sim_crossing *crossing, void *argument)
{
    (void)crossing;
    (void)argument;
    return false;
}

static void match(void)
{
    sim = sim_create(1);
    sim->filter = pass;
    own.host = add_host(2);
    peer.host = add_host(1);
    add_endpoints(&own);
    add_endpoints(&peer);
    for (unsigned i = 0; i < KINDS; i++) {
        MUST(bora_writer_wait_matched(own.writers[i], 2, BORA_SECONDS(1)));
        MUST(bora_writer_wait_matched(peer.writers[i], 2, BORA_SECONDS(1)));
    }
    write_all(&own, 0); /* for the peer's readers to ask for */
    write_all(&own, 1);
}

void scene_open(void)
{
    match();
    peer.host->unreachable[own.host->index] = true;
    peer.host->workers_frozen = peer.host->control_frozen = true;
    long_waits = 0;
}

void scene_receive(uint16_t udp_port, const void *bytes, size_t size)
{
    sim_inject(own.host, peer.host->port.ip, udp_port, bytes, size);
}

bora_time scene_go_on(uint8_t control)
{
    /* The longest outlasts a lease and IP reassembly, and is rationed because it is slow. */
    static const bora_duration waits[8] = {0,           0,          BORA_US(3),   BORA_US(3),
                                           BORA_US(50), BORA_MS(1), BORA_MS(110), BORA_MS(1100)};
    unsigned action = control >> 3 & 7;
    if (action == 6)
        write_all(&own, control);
    else if (action == 7)
        take_all(&own);
    bora_duration wait = waits[control & 7];
    sim_run(sim, wait > BORA_MS(1) && long_waits++ >= 3 ? BORA_MS(1) : wait);
    return sim->clock.now;
}

void scene_close(void)
{
    sim_run(sim, BORA_MS(1));
    take_all(&own);
    struct sim_host *newcomer = add_host(1);
    bora_reader *reader = probe_reader(own.host->participant, "later", RELIABLE);
    bora_writer *writer = probe_writer(newcomer->participant, "later", RELIABLE);
    MUST(bora_writer_wait_matched(writer, 1, BORA_SECONDS(5)));
    MUST(probe_write(writer, 0, 0, 1200));
    MUST(bora_reader_wait(reader, BORA_SECONDS(5)));
    CHECK(probe_take_in_order(reader, &(uint32_t){0}) == 1);
    sim_destroy(sim);
}

/* Returns where the submessage starts. */
static uint8_t *add_example(const struct bora_prefix *source,
                            const struct bora_submessage *submessage)
{
    CHECK(example_count < MAX_EXAMPLES);
    struct example *message = &examples[example_count++];
    uint8_t *at = bora_emit_header(message->bytes, source);
    if (example_count % 2)
        at = bora_emit_info_dst(at, &own.prefix);
    if (example_count % 3)
        at = bora_emit_info_ts(at, (bora_wall_time){BORA_SECONDS(1700001000)});
    message->size = (size_t)(bora_emit(at, submessage) - message->bytes);
    return at;
}

/* Some is lost each way, so that there are requests, repairs and gaps to record. */
static bool record(const struct sim_crossing *crossing, void *source)
{
    if (crossing->from == peer.host && crossing->to == own.host)
        add_example(source, crossing->submessage);
    return sim_chance(sim, 0.2);
}

/* What Bora never sends: a stranger's fragmented announcement, a dispose and a HEARTBEAT_FRAG. */
static void add_foreign_examples(const struct bora_prefix *source)
{
    struct bora_participant_data stranger = forge_participant(1);
    stranger.metatraffic_unicast = stranger.default_unicast =
        (struct bora_locators){.count = 1, .addresses = {{FORGER_IP, SCENE_METATRAFFIC_PORT}}};
    uint8_t payload[MAX_DATAGRAM];
    uint32_t size = (uint32_t)bora_participant_data_encode(&stranger, payload, sizeof payload);
    for (uint32_t offset = 0; offset < size; offset += 64)
        add_example(&stranger.prefix, &(struct bora_submessage){
                                          .kind = BORA_DATA_FRAG,
                                          .writer = BORA_ENTITY_SPDP_WRITER,
                                          .data = {.sequence = 1,
                                                   .payload = payload + offset,
                                                   .size = (uint32_t)bora_min(64, size - offset),
                                                   .first_fragment = 1 + offset / 64,
                                                   .fragment_size = 64,
                                                   .sample_size = size}});
    for (unsigned i = 0; i < KINDS; i++) {
        struct bora_submessage submessage = {
            .kind = BORA_DATA,
            .writer = bora_guid_load(bora_writer_guid(peer.writers[i]).bytes).entity,
            .data = {.sequence = 1 + i % 2,
                     .payload = (const uint8_t[8]){0, 1},
                     .size = 8,
                     .traits = BORA_DISPOSED | BORA_KEY_ONLY | BORA_HAS_KEY_HASH}};
        add_example(source, &submessage);
        /* Bora cannot emit one, but a HEARTBEAT has the same layout. */
        submessage.kind = BORA_HEARTBEAT;
        submessage.heartbeat = (struct bora_heartbeat){.first = 2, .last = UINT64_C(3) << 32};
        *add_example(source, &submessage) = BORA_HEARTBEAT_FRAG;
    }
}

void scene_rehearse(void)
{
    match();
    add_foreign_examples(&peer.prefix);
    sim->filter = record;
    sim->filter_argument = &peer.prefix;
    for (uint32_t number = 0; number < 6; number++) {
        write_all(&peer, number);
        write_all(&own, number);
        sim_run(sim, BORA_US(200));
    }
    char partition[BORA_MAX_NAME] = "";
    memset(partition, 'p', sizeof partition - 1);
    bora_qos partitioned = {.partitions =
                                (const char *[]){partition, "*", partition + 1, "", NULL}};
    bora_topic *topic = make_topic(peer.host->participant, "a", &Probe_type);
    add_writer(topic, partitioned);
    make_reader(topic, LATCHED(1));
    MUST(bora_reader_delete(peer.readers[0]));
    MUST(bora_writer_delete(peer.writers[1]));
    sim_run(sim, BORA_MS(400));
    sim_close_host(peer.host);
    sim_destroy(sim);
}

struct example scene_example(uint64_t number)
{
    return examples[number % example_count];
}
