/* An engine's monitor, called as a viewer would call it. Usage: monitor-test CASE [BORA] */
#include "engine/base/util.h"
#include "engine/monitor/protocol.h"
#include "tests/support/probe.h"
#include "tests/unit/pmd/sandbox.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define LARGEST_SNAPSHOT (1 << 20)
#define DAWDLERS 40
#define CAPTURES 25
#define MUTATIONS 60
#define SOMEBODY 1234

static const char *bora_program;

struct node {
    bora_engine *engine;
    bora_participant *participant;
};

static struct node open_node(bora_engine_options options)
{
    struct node node;
    options.log_level = BORA_LOG_OFF;
    MUST(bora_engine_open(&options, &node.engine));
    MUST(bora_participant_create(node.engine, 0, NULL, &node.participant));
    return node;
}

struct name {
    struct sockaddr_un address;
    socklen_t size;
};

static struct name name_of(const char *text)
{
    struct name name = {.address.sun_family = AF_UNIX};
    int length = snprintf(name.address.sun_path + 1, sizeof name.address.sun_path - 1, "%s", text);
    name.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    return name;
}

/* Of the one engine in the test's namespace; its size is 0 if there is none. */
static struct name find_monitor(void)
{
    struct name name = {0};
    char line[256];
    FILE *sockets = fopen("/proc/thread-self/net/unix", "r");
    while (fgets(line, sizeof line, sockets))
        if (strstr(line, "@" BORA_MONITOR_PREFIX))
            name = name_of(strtok(strchr(line, '@') + 1, "\n"));
    fclose(sockets);
    return name;
}

static int call(const struct name *name, struct bora_monitor_request request)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    CHECK(connect(fd, (const struct sockaddr *)&name->address, name->size) == 0, "%m");
    if (request.kind)
        send(fd, &request, sizeof request, MSG_NOSIGNAL);
    return fd;
}

struct snapshot {
    size_t size;
    char bytes[LARGEST_SNAPSHOT];
};

/* Valid until the next. */
static struct snapshot *read_reply(int fd)
{
    static struct snapshot snapshot;
    ssize_t got = recv(fd, snapshot.bytes, LARGEST_SNAPSHOT - 1, MSG_WAITALL);
    snapshot.size = got < 0 ? 0 : (size_t)got;
    snapshot.bytes[snapshot.size] = '\0';
    close(fd);
    return &snapshot;
}

static struct snapshot *look(const struct name *name)
{
    struct snapshot *snapshot =
        read_reply(call(name, (struct bora_monitor_request){BORA_REQUEST_SNAPSHOT}));
    CHECK(snapshot->size > 3 && snapshot->bytes[snapshot->size - 3] == BORA_FIELD_END);
    return snapshot;
}

/* Summed over the scopes of a kind that have `label` as a value, or over all with NULL. */
static uint64_t value_in(const struct snapshot *snapshot, const char *scope, const char *label,
                         const char *counter)
{
    bool in_scope = false, chosen = false, found = false;
    uint64_t sum = 0;
    for (const char *field = snapshot->bytes; *field != BORA_FIELD_END;) {
        const char *value = strchr(field, '\0') + 1;
        if (*field == BORA_FIELD_SCOPE) {
            in_scope = !strcmp(field + 1, scope);
            chosen = in_scope && !label;
        } else if (*field == BORA_FIELD_LABEL) {
            chosen |= in_scope && label && !strcmp(value, label);
        } else if (chosen && !strcmp(field + 1, counter)) {
            sum += strtoull(value, NULL, 10);
            found = true;
        }
        field = strchr(value, '\0') + 1;
    }
    CHECK(found, "no %s has %s", scope, counter);
    return sum;
}

#define EXPECT(snapshot, scope, label, counter, expected)                        \
    CHECK(value_in(snapshot, scope, label, counter) == (expected), "it is %llu", \
          (unsigned long long)value_in(snapshot, scope, label, counter))

static void settle(bora_engine *engine)
{
    while (bora_engine_step(engine, 0) > 0) {
    }
}

/* Each endpoint is charged with its own samples and drops, and a worker with them all. */
static void test_counts(void)
{
    struct node node = open_node((bora_engine_options){.workers[0].mode = BORA_WORKER_CALLER});
    struct name name = find_monitor();
    bora_writer *last = probe_writer(node.participant, "Last", (bora_qos){.depth = 1});
    bora_writer *picky = probe_writer(node.participant, "Picky", RELIABLE);
    bora_writer *full = probe_writer(node.participant, "Full", RELIABLE);
    probe_reader(node.participant, "Last", (bora_qos){.depth = 3});
    bora_reader *reader = probe_reader_with(
        node.participant, "Picky", (bora_reader_options){.qos = RELIABLE, .filter = "number < 6"});
    bora_qos small = RELIABLE;
    small.max_samples = 4;
    probe_reader(node.participant, "Full", small);
    for (uint32_t number = 0; number < 10; number++) {
        MUST(probe_write(last, 1, number, 8));
        MUST(probe_write(picky, 1, number, 8));
        MUST(probe_write(full, 1, number, 8));
        settle(node.engine);
    }
    struct probe probe;
    CHECK(probe_take(reader, &probe) && probe_take(reader, &probe));

    const struct snapshot *snapshot = look(&name);
    EXPECT(snapshot, "writer", "Last", "writer.sent", 10);
    EXPECT(snapshot, "writer", "Last", "writer.matched", 1);
    EXPECT(snapshot, "reader", "Last", "reader.delivered", 10);
    EXPECT(snapshot, "reader", "Last", "reader.evicted", 7);
    EXPECT(snapshot, "reader", "Last", "reader.filtered", 0);
    EXPECT(snapshot, "reader", "Picky", "reader.filtered", 4);
    EXPECT(snapshot, "reader", "Picky", "reader.evicted", 0);
    EXPECT(snapshot, "reader", "Picky", "reader.unread", 4);
    EXPECT(snapshot, "writer", "Picky", "writer.unacknowledged", 0);
    EXPECT(snapshot, "reader", "Full", "reader.delivered", 4);
    EXPECT(snapshot, "writer", "Full", "writer.unacknowledged", 6);
    CHECK(value_in(snapshot, "reader", "Full", "reader.full") > 0);
    static const char *const shared[] = {"reader.delivered", "reader.evicted", "reader.filtered",
                                         "reader.full"};
    for (size_t i = 0; i < BORA_LENGTH(shared); i++)
        EXPECT(snapshot, "worker", NULL, shared[i], value_in(snapshot, "reader", NULL, shared[i]));
    MUST(bora_engine_close(node.engine));
}

static void *write_elsewhere(void *writer)
{
    for (uint32_t number = 0; number < 5; number++)
        MUST(probe_write(writer, 1, number, 8));
    return NULL;
}

static uint64_t polls_in(const struct snapshot *snapshot)
{
    return value_in(snapshot, "worker", NULL, "worker.busy_polls") +
           value_in(snapshot, "worker", NULL, "worker.idle_polls");
}

/* A worker that nobody runs can be looked at, so looking asks nothing of it. Its rings fill. */
static void test_quiet(void)
{
    struct node node = open_node((bora_engine_options){.workers[0].mode = BORA_WORKER_CALLER});
    struct name name = find_monitor();
    bora_writer *writer = probe_writer(node.participant, "Stuck", RELIABLE);
    pthread_t thread;
    pthread_create(&thread, NULL, write_elsewhere, writer);
    pthread_join(thread, NULL);
    uint64_t polls = polls_in(look(&name));
    while (!value_in(look(&name), "ring", "from_control", "ring.used_bytes"))
        usleep(10000);
    EXPECT(look(&name), "writer", "Stuck", "writer.unsent", 5);
    CHECK(polls_in(look(&name)) == polls);
    settle(node.engine);
    EXPECT(look(&name), "writer", "Stuck", "writer.unsent", 0);
    CHECK(polls_in(look(&name)) > polls);

    /* Nor does closing wait for a capture that the worker has never heard of. */
    int capture = call(&name, (struct bora_monitor_request){BORA_REQUEST_CAPTURE, 100, 1});
    CHECK(read(capture, &(char){0}, 1) == 1);
    MUST(bora_engine_close(node.engine));
    close(capture);
    CHECK(find_monitor().size == 0);

    node = open_node((bora_engine_options){.no_monitor = true});
    CHECK(find_monitor().size == 0);
    MUST(bora_engine_close(node.engine));
}

static void test_dawdlers(void)
{
    struct node node = open_node((bora_engine_options){0});
    struct name name = find_monitor();
    int dawdlers[DAWDLERS];
    for (int i = 0; i < DAWDLERS; i++) {
        dawdlers[i] = call(&name, (struct bora_monitor_request){0});
        if (i % 2)
            CHECK(write(dawdlers[i], "\1\0\0", 3) == 3);
        close(call(&name, (struct bora_monitor_request){BORA_REQUEST_SNAPSHOT}));
    }
    look(&name);
    CHECK(read_reply(dawdlers[0])->size == 0, "the oldest is dismissed");
    CHECK(read_reply(call(&name, (struct bora_monitor_request){99}))->size == 0);
    const struct snapshot *reply =
        read_reply(call(&name, (struct bora_monitor_request){BORA_REQUEST_CAPTURE, 1, UINT32_MAX}));
    ASSERT_CONTAINS(reply->bytes + sizeof(struct bora_capture_record), "too large");
    MUST(bora_engine_close(node.engine));
    for (int i = 1; i < DAWDLERS; i++)
        CHECK(read_reply(dawdlers[i])->size == 0);
}

static _Atomic bool finished; /* relaxed, so that it hides no race */

/* Streams samples to and from the watched engine, on both its workers, while endpoints come and go.
 */
static void *stream(void *argument)
{
    const struct node *nodes = argument;
    bora_writer *writers[2];
    bora_reader *readers[2];
    uint32_t written[2] = {0}, next[2] = {0};
    for (unsigned i = 0; i < 2; i++) {
        bora_topic *topics[2];
        for (unsigned j = 0; j < 2; j++)
            MUST(bora_topic_create(nodes[j].participant, i ? "In" : "Out", &Probe_type,
                                   &(bora_topic_options){.home_worker = j ? 0 : 1 - i},
                                   &topics[j]));
        writers[i] = make_writer(topics[i], RELIABLE);
        readers[i] = make_reader(topics[!i], RELIABLE);
        MUST(bora_writer_wait_matched(writers[i], 1, BORA_FOREVER));
    }
    bora_topic *fleeting = make_topic(nodes[0].participant, "Fleeting", &Probe_type);
    while (!atomic_load_explicit(&finished, memory_order_relaxed)) {
        for (unsigned i = 0; i < 2; i++) {
            written[i] += probe_write(writers[i], 1, written[i], 200) == 0;
            probe_take_in_order(readers[i], &next[i]);
        }
        MUST(bora_reader_delete(make_reader(fleeting, RELIABLE)));
    }
    for (unsigned i = 0; i < 2; i++)
        while (probe_take_in_order(readers[i], &next[i]) < written[i])
            bora_reader_wait(readers[i], BORA_MS(10));
    return NULL;
}

static struct bora_capture_record read_record(int fd)
{
    static char bytes[1 << 16];
    struct bora_capture_record record;
    CHECK(recv(fd, &record, sizeof record, MSG_WAITALL) == sizeof record);
    CHECK(!record.size || recv(fd, bytes, record.size, MSG_WAITALL) == record.size);
    if (record.kind == BORA_RECORD_RECEIVED || record.kind == BORA_RECORD_SENT)
        CHECK(record.size == record.datagram_size && !memcmp(bytes, "RTPS", 4));
    return record;
}

/* Captures start and end, in good order or not, under traffic that must all arrive. */
static void test_races(void)
{
    struct node nodes[2] = {open_node((bora_engine_options){.worker_count = 2})};
    struct name name = find_monitor();
    nodes[1] = open_node((bora_engine_options){0});
    pthread_t thread;
    pthread_create(&thread, NULL, stream, nodes);
    for (int round = 0; round < CAPTURES;) {
        int fd = call(&name, (struct bora_monitor_request){BORA_REQUEST_CAPTURE, UINT32_MAX, 1});
        if (read_record(fd).kind == BORA_RECORD_PORT) {
            for (bool received = false, sent = false; !received || !sent;) {
                struct bora_capture_record record = read_record(fd);
                received |= record.kind == BORA_RECORD_RECEIVED;
                sent |= record.kind == BORA_RECORD_SENT && record.worker == 1;
            }
            if (round++ % 2)
                for (shutdown(fd, SHUT_WR); read_record(fd).kind != BORA_RECORD_END;) {
                }
        }
        close(fd);
        look(&name);
    }
    atomic_store_explicit(&finished, true, memory_order_relaxed);
    pthread_join(thread, NULL);
    MUST(bora_engine_close(nodes[1].engine));
    MUST(bora_engine_close(nodes[0].engine));
}

static void expect_exit(pid_t child, int most)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) <= most,
          "status %#x", status);
}

/* Its output goes to the file "out". It is opened first, since a user may not reach its path. */
static pid_t start_bora(uid_t user, char *const *arguments)
{
    pid_t child = fork();
    if (child)
        return child;
    int program = open(bora_program, O_RDONLY);
    int out = open("out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (dup2(out, STDOUT_FILENO) >= 0 && dup2(out, STDERR_FILENO) >= 0 && setuid(user) == 0)
        fexecve(program, arguments, environ);
    _exit(99);
}

/* Anybody can listen on such a name, and root's viewer will then read what it says. */
static void test_impostor(void)
{
    struct node node = open_node((bora_engine_options){0});
    struct name name = find_monitor();
    probe_writer(node.participant, "Topic", RELIABLE);
    const struct snapshot *real = look(&name);
    MUST(bora_engine_close(node.engine));
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    CHECK(bind(listener, (struct sockaddr *)&name.address, name.size) == 0 && !listen(listener, 8));

    static char *const commands[][5] = {{"bora", "top", "--json"},
                                        {"bora", "top", "--prometheus"},
                                        {"bora", "top", "-ai0.01"},
                                        {"bora", "capture", "-o/dev/null"}};
    static struct snapshot forged;
    uint64_t random = 1;
    for (unsigned round = 0; round < MUTATIONS; round++) {
        static const char bytes[] = "\0\0\0SLCGM\033\n\"\\\xff"
                                    "9s";
        forged = *real;
        for (unsigned i = 0; i < round / 2; i++)
            forged.bytes[bora_random(&random) % forged.size] =
                bytes[bora_random(&random) % (sizeof bytes - 1)];
        char *const *command = commands[round % BORA_LENGTH(commands)];
        if (command == commands[3])
            memcpy(forged.bytes,
                   (struct bora_capture_record[]){
                       {.kind = BORA_RECORD_PORT},
                       {.kind = round / 4 % 6, .size = round << round / 4, .datagram_size = 900}},
                   2 * sizeof(struct bora_capture_record));
        pid_t child = start_bora(geteuid(), command);
        for (int look = 0; look < 1 + (command == commands[2]); look++) {
            int fd = accept(listener, NULL, NULL);
            CHECK(read(fd, &(struct bora_monitor_request){0}, sizeof(struct bora_monitor_request)));
            send(fd, forged.bytes, forged.size, MSG_NOSIGNAL);
            close(fd);
        }
        expect_exit(child, round < 2 ? 0 : 1);
        sandbox_run("test -s out; ! grep -aq '\033' out");
    }
    close(listener);
}

static void look_as(uid_t user, const struct name *name, bool admitted)
{
    pid_t child = fork();
    if (!child) {
        CHECK(setuid(0) == 0 && setuid(user) == 0);
        for (uint32_t kind = BORA_REQUEST_SNAPSHOT; kind <= BORA_REQUEST_CAPTURE; kind++)
            CHECK((read(call(name, (struct bora_monitor_request){kind, 1, 1}), &(char){0}, 1) ==
                   1) == admitted,
                  "user %u", user);
        _exit(0);
    }
    expect_exit(child, 0);
}

static void test_users(void)
{
    struct node node = open_node((bora_engine_options){0});
    struct name name = find_monitor();
    look_as(SOMEBODY, &name, false);
    expect_exit(start_bora(SOMEBODY, (char *[]){"bora", "top", NULL}), 1);
    sandbox_run("grep -q 'belong to other users' out");

    /* It is the process's present user that counts. */
    CHECK(seteuid(SOMEBODY) == 0);
    look_as(SOMEBODY + 1, &name, false);
    look_as(SOMEBODY, &name, true);
    look_as(0, &name, true);
    CHECK(seteuid(0) == 0);
    MUST(bora_engine_close(node.engine));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"counts", test_counts}, {"quiet", test_quiet},       {"dawdlers", test_dawdlers},
                 {"races", test_races},   {"impostor", test_impostor}, {"users", test_users}};
    size_t chosen = 0;
    while (argc < 2 || strcmp(cases[chosen].name, argv[1]) != 0)
        CHECK(++chosen < BORA_LENGTH(cases), "no such case");
    bora_program = argc > 2 ? realpath(argv[2], NULL) : NULL;
    sandbox_prepare();
    sandbox_enter();
    cases[chosen].run();
    sandbox_leave();
    return EXIT_SUCCESS;
}
