#include "api/tools/cli/recording/receiver.h"

#include "api/tools/cli/base/output.h"
#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/recording/readers.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_LEASE BORA_SECONDS(2)
#define HINT_DELAY BORA_SECONDS(2)

/* A byte on the socket says that the receiver is ready or, the other way, that it should end. */
static void send_byte(int socket)
{
    send(socket, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static int poll_socket(int socket, short events, bora_duration timeout)
{
    struct pollfd polled = {socket, events};
    return poll(&polled, 1, (int)(timeout / BORA_MILLISECOND)) > 0 ? polled.revents : 0;
}

static bool is_command_running(void *socket)
{
    return !poll_socket(*(int *)socket, 0, CLI_POLL_PERIOD);
}

static int receive(const struct cli_arguments *arguments, struct cli_event_ring *ring,
                   size_t capacity, int socket)
{
    /* In a session of its own, it gets none of the terminal's signals. */
    setsid();
    cli_catch_signals();
    struct cli_domain domain;
    if (!cli_domain_open_leased(&domain, arguments, cli_write_reader_log,
                                cli_duration(arguments, "lease", DEFAULT_LEASE)))
        return EXIT_FAILURE;
    struct cli_event_sink sink = {ring, capacity, is_command_running, &socket};
    struct cli_readers *readers = cli_readers_open(&domain, arguments, sink);
    if (!readers)
        return EXIT_FAILURE;
    send_byte(socket);
    bora_time hint_at = bora_after(bora_now(), HINT_DELAY);
    bora_time end = cli_flag(arguments, "duration")
                        ? bora_after(bora_now(), cli_duration(arguments, "duration", 0))
                        : BORA_NEVER;
    while (bora_before(bora_now(), end) && !cli_stopping() && !poll_socket(socket, POLLIN, 0)) {
        cli_readers_follow(readers, bora_time_left(bora_now(), end));
        if (bora_reached(bora_now(), hint_at)) {
            cli_readers_note_absence(readers);
            hint_at = BORA_NEVER;
        }
    }
    return cli_readers_close(readers) ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool cli_receiver_start(struct cli_receiver *receiver, const struct cli_arguments *arguments,
                        struct cli_event_ring *ring, size_t capacity)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
        return !cli_fail("cannot make a descriptor: %m");
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the exit status would be lost */
    *receiver = (struct cli_receiver){fork(), sockets[0]};
    if (receiver->pid == 0) {
        close(sockets[0]);
        exit(receive(arguments, ring, capacity, sockets[1]));
    }
    if (receiver->pid < 0)
        cli_fail("cannot start a process: %m");
    close(sockets[1]);
    if (receiver->pid < 0) {
        close(sockets[0]);
        return false;
    }
    if (read(receiver->socket, &(char){0}, 1) == 1)
        return true;
    while (cli_receiver_wait(receiver, BORA_SECOND)) {
    }
    return false;
}

void cli_receiver_stop(struct cli_receiver *receiver)
{
    send_byte(receiver->socket);
}

bool cli_receiver_wait(struct cli_receiver *receiver, bora_duration timeout)
{
    int status;
    bool has_closed = poll_socket(receiver->socket, 0, timeout);
    if (waitpid(receiver->pid, &status, WUNTRACED | (has_closed ? 0 : WNOHANG)) != receiver->pid)
        return true;
    if (WIFSTOPPED(status)) {
        kill(receiver->pid, SIGCONT);
        return true;
    }
    if (WIFSIGNALED(status))
        cli_fail("the receiving process has ended: %s", strsignal(WTERMSIG(status)));
    close(receiver->socket);
    *receiver = (struct cli_receiver){.socket = -1, .failed = status != 0};
    return false;
}
