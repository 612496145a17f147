#include "tests/policies/capture.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/pmd/sandbox.h"

#define UNTIL(command) "until " command "; do sleep 0.02; done"
#define TSHARK "HOME=. tshark -n -r capture -o udp.try_heuristic_first:TRUE 2>errors"
/* The header's vendor id is Bora's. */
#define OURS "!icmp && udp.payload[0:4] == \"RTPS\" && udp.payload[6:2] == b0:7a"

static pid_t dumpcap;

void capture_start(void)
{
    char *command[] = {
        "sh", "-c", "exec setpriv --pdeathsig KILL dumpcap -q -i lo -B 32 -w - >all 2>log", NULL};
    REQUIRE(posix_spawnp(&dumpcap, *command, NULL, NULL, command, environ) == 0);
    sandbox_run("timeout 20 sh -c '" UNTIL("grep -qs ^File: log") "'");
}

void capture_judge(const char *const *filters)
{
    /* The capture is complete once it holds a datagram sent after all the others. */
    sandbox_run("timeout 20 bash -c 'echo end-of-capture >/dev/udp/127.0.0.1/9; " UNTIL(
        "grep -q end-of-capture all") "'");
    REQUIRE(kill(dumpcap, SIGINT) == 0 && waitpid(dumpcap, NULL, 0) == dumpcap);
    sandbox_run("HOME=. tshark -n -r all -Y '" OURS "' -w capture 2>errors");
    sandbox_run(TSHARK
                " -Y '!rtps || _ws.malformed || _ws.expert.severity >= \"Warning\"' -T fields"
                " -e frame.number -e _ws.col.Info -e _ws.expert.message >faults;"
                "head faults >&2; test ! -s faults");
    for (; *filters; filters++)
        sandbox_run(TSHARK " -Y '%s' >found; test -s found", *filters);
}
