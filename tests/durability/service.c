#include "tests/durability/service.h"

#include "tests/unit/pmd/sandbox.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLLS 60000 /* of a millisecond */

static int open_log(const char *store, int flags)
{
    char path[PATH_MAX];
    const char *slash = strrchr(store, '/');
    snprintf(path, sizeof path, "%s.log", slash ? slash + 1 : store);
    int log = open(path, flags | O_CLOEXEC, 0600);
    REQUIRE(log >= 0);
    return log;
}

pid_t service_spawn(const char *store)
{
    const char *program = getenv("BORA");
    require(program, "BORA names the bora program");
    int log = open_log(store, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
    pid_t service = program ? fork() : -1;
    if (service == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(log, STDERR_FILENO);
        execl(program, "bora", "durability", "--store", store, NULL);
        _exit(127);
    }
    REQUIRE(service > 0);
    close(log);
    return service;
}

static const char *read_log(const char *store)
{
    static char text[1 << 16];
    int log = open_log(store, O_RDONLY);
    ssize_t size = read(log, text, sizeof text - 1);
    close(log);
    text[size > 0 ? size : 0] = '\0';
    return text;
}

bool service_said(const char *store, const char *text)
{
    return strstr(read_log(store), text);
}

void service_await(const char *store, const char *text)
{
    for (int polls = 0; !service_said(store, text); usleep(1000))
        require(++polls < POLLS, read_log(store));
}

pid_t service_start(const char *store)
{
    pid_t service = service_spawn(store);
    service_await(store, "serving domain");
    return service;
}

int service_end(pid_t service, int signal)
{
    int status = 0;
    REQUIRE(kill(service, signal) == 0 && waitpid(service, &status, 0) == service);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
