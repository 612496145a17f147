#include "api/cli/stop.h"

#include "engine/base/util.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

static atomic_bool stopping; /* publishes nothing */
static int wake_fd = -1;     /* for a signal that comes just before a sleep, or to another thread */

static void on_signal(int number)
{
    (void)number;
    int saved = errno;
    atomic_store(&stopping, true);
    eventfd_write(wake_fd, 1);
    errno = saved;
}

void cli_catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < BORA_LENGTH(numbers); i++) {
        struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND}, before;
        sigaction(numbers[i], NULL, &before);
        if (numbers[i] != SIGHUP || before.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(numbers[i], &action, NULL);
    }
}

bool cli_stopping(void)
{
    return atomic_load(&stopping);
}

int64_t cli_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return BORA_SECONDS(now.tv_sec) + now.tv_nsec;
}

bool cli_wait(int fd, int64_t deadline)
{
    struct pollfd fds[] = {{STDOUT_FILENO, 0}, {wake_fd, POLLIN}, {fd, POLLIN}};
    while (!cli_stopping()) {
        int64_t now = cli_now(), left = deadline > now ? deadline - now : 0;
        struct timespec timeout = {left / BORA_SECONDS(1), left % BORA_SECONDS(1)};
        if (ppoll(fds, BORA_LENGTH(fds), &timeout, NULL) < 0 && errno == EINTR)
            continue;
        if (fds[0].revents)
            atomic_store(&stopping, true);
        break;
    }
    return !cli_stopping();
}
