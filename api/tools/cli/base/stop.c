#include "api/tools/cli/base/stop.h"

#include "engine/base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define GRACE_SECONDS 2

static atomic_bool stopping; /* only a flag: no other data depends on it */
static int wake_fd = -1;     /* for a signal that comes just before a sleep, or to another thread */

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

/* Stopping has taken a while. If that is because nobody drains stdout, the rest is discarded. */
static void on_alarm(int number)
{
    (void)number;
    int saved = errno;
    if (poll(&(struct pollfd){STDOUT_FILENO, POLLOUT}, 1, 0) == 0)
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    alarm(GRACE_SECONDS);
    errno = saved;
}

static void on_signal(int number)
{
    (void)number;
    int saved = errno;
    if (!atomic_exchange(&stopping, true))
        alarm(GRACE_SECONDS);
    eventfd_write(wake_fd, 1);
    errno = saved;
}

/* A write that is under way is restarted, so that the last line comes out whole. */
void cli_catch_signals(void)
{
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    signal(SIGPIPE, SIG_IGN);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    for (size_t i = 0; i < BORA_LENGTH(stop_signals); i++) {
        struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, before;
        sigaction(stop_signals[i], NULL, &before);
        if (stop_signals[i] != SIGHUP || before.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(stop_signals[i], &action, NULL);
    }
}

bool cli_stopping(void)
{
    return atomic_load(&stopping);
}

bool cli_wait(int fd, bora_time deadline)
{
    struct pollfd fds[] = {{STDOUT_FILENO, 0}, {wake_fd, POLLIN}, {fd, POLLIN}};
    while (!cli_stopping()) {
        struct timespec timeout = bora_timespec(bora_time_left(bora_now(), deadline));
        if (ppoll(fds, BORA_LENGTH(fds), &timeout, NULL) < 0 && errno == EINTR)
            continue;
        if (fds[0].revents)
            atomic_store(&stopping, true);
        break;
    }
    return !cli_stopping();
}
