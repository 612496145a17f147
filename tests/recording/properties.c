/* Seeded properties of the recorder's ring, and of what reads files. Usage: PROGRAM RECORDING */
#include "api/tools/cli/base/output.h"
#include "api/tools/cli/recording/bag_reader.h"
#include "api/tools/cli/recording/event_ring.h"
#include "api/tools/cli/recording/ros.h"
#include "engine/base/util.h"

#include <err.h>
#include <pthread.h>
#include <unistd.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : errx(EXIT_FAILURE, "line %d: not so: %s", __LINE__, #condition))

#define RING_EVENTS 5000
#define RING_CAPACITY 4096
#define LARGEST_EVENT (2 * RING_CAPACITY)

static uint64_t seed = 1;

/* Mostly small, and now and then larger than the ring. */
static size_t size_of_event(uint64_t number)
{
    return bora_random(&number) % (number % 16 ? 300 : LARGEST_EVENT);
}

static void *produce(void *ring)
{
    uint8_t bytes[LARGEST_EVENT];
    for (uint64_t i = 0; i < RING_EVENTS; i++) {
        struct cli_event event = {.count = i, .bytes = bytes, .size = size_of_event(i)};
        memset(bytes, (uint8_t)i, event.size);
        while (!cli_event_ring_put(ring, &event, 0))
            usleep(1);
    }
    return NULL;
}

static void ring_keeps_order_and_bytes(void)
{
    struct cli_event_ring *ring = cli_event_ring_create(RING_CAPACITY);
    pthread_t producer;
    REQUIRE(pthread_create(&producer, NULL, produce, ring) == 0);
    for (uint64_t i = 0; i < RING_EVENTS; i++) {
        const struct cli_event *event;
        while (!(event = cli_event_ring_peek(ring)))
            usleep(1);
        REQUIRE(event->count == i && event->size == size_of_event(i));
        for (size_t at = 0; at < event->size; at++)
            REQUIRE(event->bytes[at] == (uint8_t)i);
        cli_event_ring_pop(ring);
    }
    pthread_join(producer, NULL);

    size_t stored = 0;
    while (cli_event_ring_put(ring, &(struct cli_event){0}, RING_CAPACITY / 2))
        stored++;
    REQUIRE(stored == RING_CAPACITY / 2 / sizeof(struct cli_event));
    REQUIRE(cli_event_ring_put(ring, &(struct cli_event){0}, 0));
    cli_event_ring_destroy(ring);
}

static void names_come_back(void)
{
    static const char *const types[][2] = {{"a_msgs::msg::dds_::B_", "a_msgs/msg/B"},
                                           {"a::srv::dds_::B_Request_", "a/srv/B_Request"},
                                           {"a::msg::B", "a::msg::B"},
                                           {"a::msg::dds_::", "a::msg::dds_::"},
                                           {"B_", "B_"}};
    static const char *const topics[][2] = {{"rt/a/b", "/a/b"}, {"rq/a", "rq/a"}, {"rt/", "rt/"}};
    for (size_t i = 0; i < BORA_LENGTH(types); i++) {
        CLI_AUTO char *there = cli_type_to_ros(types[i][0]);
        CLI_AUTO char *back = cli_type_from_ros(there);
        REQUIRE(strcmp(there, types[i][1]) == 0 && strcmp(back, types[i][0]) == 0);
    }
    for (size_t i = 0; i < BORA_LENGTH(topics); i++) {
        CLI_AUTO char *there = cli_topic_to_ros(topics[i][0]);
        CLI_AUTO char *back = cli_topic_from_ros(there);
        REQUIRE(strcmp(there, topics[i][1]) == 0 && strcmp(back, topics[i][0]) == 0);
    }
}

static uint64_t below(uint64_t limit)
{
    return bora_random(&seed) % limit;
}

static bora_duration some_duration(void)
{
    return below(2) ? BORA_FOREVER : 1 + (bora_duration)below(BORA_SECONDS(1000));
}

static void profiles_come_back_or_are_refused(void)
{
    unsigned refused = 0;
    for (int round = 0; round < 2000; round++) {
        bora_qos read, qos = {.reliability = BORA_BEST_EFFORT + below(2),
                              .durability = below(2),
                              .history = below(2),
                              .liveliness = below(2) ? BORA_MANUAL_BY_TOPIC : BORA_AUTOMATIC,
                              .deadline = some_duration(),
                              .lifespan = some_duration(),
                              .liveliness_lease = some_duration()};
        qos.depth = qos.history == BORA_KEEP_ALL ? 0 : 1 + (uint32_t)below(100);
        CLI_AUTO char *text = cli_qos_to_ros(&qos);
        REQUIRE(cli_qos_from_ros(text, &read));
        REQUIRE(read.reliability == qos.reliability && read.durability == qos.durability &&
                read.history == qos.history && read.depth == qos.depth &&
                read.liveliness == qos.liveliness && read.deadline == qos.deadline &&
                read.lifespan == qos.lifespan && read.liveliness_lease == qos.liveliness_lease);

        static const char marks[] = "[]{}&*:-9 \n\"\xff";
        text[below(strlen(text))] = marks[below(sizeof marks - 1)];
        REQUIRE(!cli_files_from_ros(text));
        if (cli_qos_from_ros(text, &read))
            REQUIRE(read.depth <= BORA_MAX_DEPTH && read.deadline >= 0 && read.lifespan >= 0);
        else
            refused++;
    }
    REQUIRE(refused);
}

static struct payloads {
    uint8_t bytes[8][64];
    size_t count;
} originals;

static bool keep_payload(const struct cli_event *event, void *context)
{
    (void)context;
    if (event->kind == CLI_EVENT_DATA)
        memcpy(originals.bytes[originals.count++], event->bytes, event->size);
    return true;
}

static bool check_payload(const struct cli_event *event, void *bag)
{
    REQUIRE(event->writer < ((struct cli_bag *)bag)->writer_count && event->kind < CLI_EVENT_END);
    bool known =
        event->kind != CLI_EVENT_DATA || !event->bytes || !((struct cli_bag *)bag)->version;
    for (size_t i = 0; i < originals.count && !known; i++)
        known = memcmp(originals.bytes[i], event->bytes, event->size) == 0;
    REQUIRE(known);
    return true;
}

static bool reads(const char *path, cli_event_visitor *visit)
{
    struct cli_bag bag;
    bool sound =
        cli_bag_open(&bag, path) && cli_bag_read(&bag, NULL, CLI_WITH_PAYLOADS, visit, &bag);
    cli_bag_close(&bag);
    return sound;
}

static void damage_never_gives_a_wrong_payload(const char *path)
{
    static uint8_t bytes[1 << 20];
    FILE *file = fopen(path, "re");
    REQUIRE(file && reads(path, keep_payload) && originals.count);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    char copy[] = "damaged-XXXXXX";
    int fd = mkstemp(copy);
    REQUIRE(fd >= 0 && write(fd, bytes, size) == (ssize_t)size);
    unsigned refused = 0;
    for (int round = 0; round < 500; round++) {
        size_t at;
        do
            at = below(size);
        while (!bytes[at]); /* most of each page is unused */
        REQUIRE(pwrite(fd, &(uint8_t){bytes[at] ^ 1 << below(8)}, 1, (off_t)at) == 1);
        refused += !reads(copy, check_payload);
        REQUIRE(pwrite(fd, &bytes[at], 1, (off_t)at) == 1);
    }
    close(fd);
    unlink(copy);
    REQUIRE(refused);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    cli_output_start(NULL);
    ring_keeps_order_and_bytes();
    names_come_back();
    profiles_come_back_or_are_refused();
    damage_never_gives_a_wrong_payload(argv[1]);
    return EXIT_SUCCESS;
}
