#include "api/tools/cli/monitor/engines.h"

#include "api/tools/cli/base/output.h"
#include "pmd/open.h"
#include "pmd/os/fd.h"
#include "pmd/os/sysfs.h"
#include "pmd/os/unix_socket.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

/* A line of /proc/net/unix, for a socket that listens. */
#define LISTENER "%*s %*s %*s 00010000 %*s %*s %*s @" BORA_MONITOR_PREFIX "/%9[0-9]/%8[0-9a-f]"

/* False if it has gone. */
static bool connect_to(struct cli_engine *engine, const char *pid, uid_t *owner)
{
    engine->fd = bora_unix_connect(
        SOCK_STREAM, bora_unix_address(true, BORA_MONITOR_PREFIX "/%s/%s", pid, engine->id));
    if (engine->fd == -ECONNREFUSED)
        return false;
    struct ucred peer =
        engine->fd < 0 ? (struct ucred){.uid = geteuid()} : bora_unix_peer(engine->fd);
    engine->pid = peer.pid ? peer.pid : (pid_t)strtol(pid, NULL, 10);
    bora_sysfs_text(engine->process, sizeof engine->process, "/proc/%d/comm", peer.pid);

    /* A process may have changed its user since it began to listen, as daemons do. */
    *owner = peer.uid == 0 && peer.pid && kill(peer.pid, 0) == 0 ? geteuid() : peer.uid;
    return true;
}

static bool is_wanted(const struct cli_engine *engine, const char *wanted)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", engine->pid);
    return !wanted || !strcmp(wanted, pid) || !strcmp(wanted, engine->id) ||
           (*wanted && !strncmp(wanted, engine->process, sizeof engine->process - 1));
}

static int by_pid(const void *left, const void *right)
{
    const struct cli_engine *a = left, *b = right;
    return a->pid != b->pid ? (a->pid > b->pid) - (a->pid < b->pid) : strcmp(a->id, b->id);
}

/* Reads all of /proc/net/unix first: connecting adds lines, so some could otherwise be read
 * twice. */
static char *read_sockets(void)
{
    char *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen("/proc/self/net/unix", "re");
    bool read = file && getdelim(&text, &capacity, '\0', file) > 0;
    if (!read) {
        cli_note("cannot read /proc/self/net/unix: %m");
        free(text);
    }
    if (file)
        fclose(file);
    return read ? text : NULL;
}

static bool has_id(const struct cli_engines *engines, const struct cli_engine *engine)
{
    for (size_t i = 0; i < engines->count; i++)
        if (by_pid(&engines->all[i], engine) == 0)
            return true;
    return false;
}

struct cli_engines cli_engines_call(const char *wanted)
{
    struct cli_engines engines = {0};
    char *sockets = read_sockets();
    for (char *rest = sockets, *line; (line = strsep(&rest, "\n"));) {
        struct cli_engine engine;
        char pid[10];
        uid_t owner;
        if (sscanf(line, LISTENER, pid, engine.id) != 2 || !connect_to(&engine, pid, &owner))
            continue;
        bool is_new = is_wanted(&engine, wanted) && !has_id(&engines, &engine);
        bool foreign = owner != geteuid() && geteuid() != 0;
        engines.foreign += is_new && foreign;
        if (is_new && !foreign) {
            engines.all = cli_need(reallocarray(engines.all, engines.count + 1, sizeof engine));
            engines.all[engines.count++] = engine;
        } else {
            bora_fd_close(engine.fd);
        }
    }
    free(sockets);
    if (engines.count)
        qsort(engines.all, engines.count, sizeof *engines.all, by_pid);
    return engines;
}

void cli_engines_free(struct cli_engines *engines)
{
    for (size_t i = 0; i < engines->count; i++)
        bora_fd_close(engines->all[i].fd);
    free(engines->all);
}

int cli_engines_explain_absence(const struct cli_engines *engines, const char *wanted)
{
    if (engines->foreign && wanted)
        return cli_fail("'%s' belongs to another user; be that user, or root", wanted);
    if (engines->foreign)
        return cli_fail("the Bora processes here belong to other users; be one of them, or root");
    if (wanted)
        return cli_fail("'%s' is no Bora process of this network namespace, or has its monitor "
                        "off; 'bora top' lists those that are",
                        wanted);
    return cli_fail("no Bora process with a monitor is running in this network namespace");
}

bool cli_engine_ask(const struct cli_engine *engine, struct bora_monitor_request request)
{
    return send(engine->fd, &request, sizeof request, MSG_NOSIGNAL) == sizeof request;
}

const char *cli_explain_silence(bool connected)
{
    return connected ? "it does not answer; it may be stopped"
                     : "it hung up: it has ended, or admits only its own user";
}

bool cli_spec_has_port(const char *spec, const char *port)
{
    struct bora_spec specs[BORA_MAX_MEMBERS];
    struct bora_error error;
    for (int i = spec ? bora_specs_parse(spec, specs, &error) : 0; i > 0; i--)
        if (!strcmp(specs[i - 1].name, port))
            return true;
    /* A DPDK port may be named without the keys that opening it needs. */
    return !spec || !strcmp(spec, port);
}
