/* `bora durability` with the writers and readers of another stack, whose types it is not given.
 * Usage: durability-peers cyclone|fastdds */
#include "tests/durability/service.h"
#include "tests/policies/harness.h"
#include "tests/unit/pmd/sandbox.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define KEPT LOSSLESS(.durability = BORA_TRANSIENT, .durability_depth = 1, .no_autodispose = true)
#define LATE LOSSLESS(.durability = BORA_TRANSIENT_LOCAL)

static const struct stack *peer;
static pid_t service;
static bora_durability durability;

/* Once the service's reader has matched, as Cyclone DDS keeps nothing for it. */
static struct end *open_writer(const struct stack *stack)
{
    bora_qos qos = KEPT;
    qos.durability = durability;
    struct end *writer = open_end(stack, true, qos);
    AWAIT(tally(writer).matched > 0);
    return writer;
}

static void publish(const struct stack *stack, const char *words)
{
    struct end *writer = open_writer(stack);
    play(writer, words);
    close_end(writer);
    /* The service has seen that writer go once it has seen a later one come. */
    close_end(open_writer(stack));
}

static void restart(void)
{
    if (durability != BORA_PERSISTENT)
        return;
    EXPECT(service_end(service, SIGTERM) == 0);
    service = service_start("store");
}

static void join_late(const struct stack *stack, const char *words)
{
    struct end *reader = open_end(stack, false, LATE);
    expect(reader, words);
    close_end(reader);
}

static void outlive(const struct stack *stack, enum form form)
{
    new_topic(form);
    publish(stack, "1=1 2=1 1=2");
    publish(stack, "3=1 2=2");
    restart();
    join_late(&bora, "1=2 2=2 3=1");
    join_late(peer, "1=2 2=2 3=1");
}

/* The peer's reader cannot drop copies, so it must be sent none. */
static void overlap(void)
{
    new_topic(FINAL);
    publish(&bora, "1=1 2=1");
    struct end *writer = open_writer(&bora);
    play(writer, "2=2");
    struct end *reader = open_end(peer, false, LATE), *live = open_end(peer, false, LOSSLESS());
    expect(reader, "1=1 2=2");
    meet(writer, live, 2);
    AWAIT(tally(writer).matched == 3);
    play(writer, "1=2 3=1");
    expect(reader, "1=2 3=1");
    pause_for(BORA_MS(300));
    play(writer, "4=1");
    expect(reader, "4=1");
    expect(live, "1=2 3=1 4=1");
}

int main(int argc, char **argv)
{
    BORA_REQUIRE(argc == 2, "usage: durability-peers cyclone|fastdds");
    sender = &bora;
    receiver = peer = strcmp(argv[1], "fastdds") == 0 ? &fastdds : &cyclone;
    /* Fast DDS 2.9 refuses to make a PERSISTENT writer. */
    durability = peer == &fastdds ? BORA_TRANSIENT : BORA_PERSISTENT;
    sprintf(place, "with %s", peer->name);
    bora.join(); /* in a sandbox, so it comes first */
    alarm(240);
    setenv("BORA_PORT", "udp:lo", true);
    service = service_start("store");
    peer->join();
    outlive(peer, FINAL);
    outlive(peer, peer == &cyclone ? MUTABLE : SHAPE);
    outlive(&bora, FINAL);
    close_all();
    overlap();
    close_all();
    EXPECT(service_end(service, SIGTERM) == 0);
    peer->leave();
    bora.leave();
    sandbox_leave();
    return EXIT_SUCCESS;
}
