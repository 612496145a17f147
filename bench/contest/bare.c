/* No DDS at all: the least that two threads which sleep can do for a ping and its pong. The tuning
 * "udp" blocks in a socket at CONTEST_ADDRESS, and pings CONTEST_PEER. The tuning "shm" sleeps on a
 * futex in the file CONTEST_FILE, and passes only the sample's number. */
#include "bench/common/clock.h"
#include "bench/contest/side.h"

#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_PORT 7396 /* one for each topic, below RTPS's range and bora-floor's */
#define RTPS_HEADERS 60 /* the message's, INFO_TS, DATA and the encapsulation */
#define LONGEST_WAIT_US 10000

static _Atomic uint32_t *newest; /* of each topic, or NULL on udp; relaxed, as there is no more */
static uint32_t seen;
static int fd = -1;
static struct sockaddr_in peer;
static uint8_t datagram[UINT16_MAX];
static size_t datagram_size;
static enum side_topic awaited;

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    if (!value)
        errx(EXIT_FAILURE, "%s is not set", name);
    return value;
}

static struct sockaddr_in address_of(const char *name, enum side_topic topic)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(FIRST_PORT + topic)};
    if (inet_pton(AF_INET, variable(name), &address.sin_addr) != 1)
        errx(EXIT_FAILURE, "%s is not an IPv4 address", name);
    return address;
}

void side_open(const char *tuning)
{
    if (tuning && strcmp(tuning, "udp") == 0) {
        if ((fd = socket(AF_INET, SOCK_DGRAM, 0)) < 0)
            err(EXIT_FAILURE, "cannot make a socket");
        return;
    }
    if (!tuning || strcmp(tuning, "shm") != 0)
        errx(EXIT_FAILURE, "give a --tuning: udp or shm");
    size_t size = SIDE_TOPICS * sizeof *newest;
    if ((fd = open(variable("CONTEST_FILE"), O_RDWR | O_CREAT, 0600)) < 0 ||
        ftruncate(fd, (off_t)size) < 0 ||
        (newest = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) == MAP_FAILED)
        err(EXIT_FAILURE, "cannot share CONTEST_FILE");
}

void side_add_writer(enum side_topic topic, uint32_t size)
{
    if (topic == SIDE_DATA)
        errx(EXIT_FAILURE, "this contestant has no stream");
    datagram_size = RTPS_HEADERS + size;
    if (datagram_size > sizeof datagram)
        errx(EXIT_FAILURE, "this contestant's samples fit one datagram");
    if (!newest)
        peer = address_of("CONTEST_PEER", topic);
}

void side_add_reader(enum side_topic topic, bool waits)
{
    if (topic == SIDE_DATA)
        return;
    if (!waits)
        errx(EXIT_FAILURE, "this contestant has no listeners: give --waitset");
    awaited = topic;
    if (newest)
        return;
    struct sockaddr_in own = address_of("CONTEST_ADDRESS", topic);
    struct timeval timeout = {.tv_usec = LONGEST_WAIT_US};
    if (bind(fd, (struct sockaddr *)&own, sizeof own) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) < 0)
        err(EXIT_FAILURE, "cannot listen at CONTEST_ADDRESS");
}

/* A ping that comes too early is sent again. */
bool side_is_matched(enum side_topic writer)
{
    return writer != SIDE_DATA;
}

bool side_write(enum side_topic topic, uint32_t seq)
{
    if (newest) {
        atomic_store_explicit(&newest[topic], seq, memory_order_relaxed);
        return syscall(SYS_futex, &newest[topic], FUTEX_WAKE, 1) >= 0;
    }
    memcpy(datagram, &seq, sizeof seq);
    return sendto(fd, datagram, datagram_size, 0, (struct sockaddr *)&peer, sizeof peer) >= 0;
}

void side_flush(enum side_topic topic)
{
    (void)topic; /* nothing is ever held back */
}

/* A socket has its own timeout, which saves a system call. */
void side_wait(int64_t timeout)
{
    uint32_t seq = seen;
    if (newest) {
        struct timespec span = bora_timespec(timeout);
        syscall(SYS_futex, &newest[awaited], FUTEX_WAIT, seen, &span);
        seq = atomic_load_explicit(&newest[awaited], memory_order_relaxed);
    } else if (recv(fd, datagram, sizeof datagram, 0) >= (ssize_t)sizeof seq) {
        memcpy(&seq, datagram, sizeof seq);
    }
    if (seq != seen)
        side_heard(awaited, seen = seq, (uint32_t)(datagram_size - RTPS_HEADERS));
}

void side_replace_visitor(void)
{
    errx(EXIT_FAILURE, "this contestant has no participants");
}

void side_close(void)
{
    close(fd);
}
