#include "tests/unit/pmd/sandbox.h"

#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TEST_SECONDS 60

static char directory[] = "/tmp/bora-test-XXXXXX";

void require(bool holds, const char *what)
{
    if (holds)
        return;
    warnx("failed: %s", what);
    abort();
}

void sandbox_run(const char *format, ...)
{
    char command[1024] = "PATH=$PATH:/usr/sbin:/sbin; set -e; ";
    size_t used = strlen(command);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command + used, sizeof command - used, format, arguments);
    va_end(arguments);
    require(system(command) == 0, command + used);
}

static void make_namespace(void)
{
    REQUIRE(unshare(CLONE_NEWNET) == 0);
    sandbox_run("ip link set lo up");
}

static int current_host(void)
{
    return open("/proc/thread-self/ns/net", O_RDONLY);
}

void sandbox_enter(void)
{
    /* A test that hangs ends by this signal, whatever it is waiting in. */
    alarm(TEST_SECONDS);
    make_namespace();
    REQUIRE(mkdtemp(directory) && chdir(directory) == 0);
}

void sandbox_leave(void)
{
    sandbox_run("rm -r %s", directory);
}

int sandbox_switch(int host)
{
    int before = current_host();
    REQUIRE(setns(host, CLONE_NEWNET) == 0);
    return before;
}

int sandbox_new_host(void)
{
    int home = current_host();
    make_namespace();
    return sandbox_switch(home);
}

bool sandbox_is_real_root(void)
{
    /* Only the first user namespace maps every id. */
    return system("grep -q ' 4294967295$' /proc/self/uid_map") == 0 && geteuid() == 0;
}

void sandbox_prepare(void)
{
    unsigned user = geteuid();
    if (user == 0)
        return;
    int map = -1;
    if (unshare(CLONE_NEWUSER) < 0 || (map = open("/proc/self/uid_map", O_WRONLY)) < 0 ||
        dprintf(map, "0 %u 1", user) < 0)
        err(EXIT_FAILURE, "these tests need root or user namespaces");
    close(map);
}
