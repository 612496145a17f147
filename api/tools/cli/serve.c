/* bora serve: the owner of a shared port, with nothing else to do. */
#include "api/dcps/engine.h"
#include "api/tools/cli/base/engine.h"
#include "api/tools/cli/base/output.h"
#include "api/tools/cli/base/stop.h"
#include "pmd/share/owner.h"

#include <sched.h>

/* Prints the ports that guests can use, and returns whether there are any. */
static bool announce(struct bora_port *port)
{
    bool shared = false;
    for (unsigned i = 0; i < bora_port_members(port); i++) {
        const struct bora_port *member = bora_port_member(port, i);
        const char *share = bora_owner_share(member);
        if (share)
            cli_print(CLI_PLAIN, "serving via:%s on %s, at " BORA_IP_FORMAT "\n", share,
                      member->name, BORA_IP_PARTS(member->ip));
        shared |= share != NULL;
    }
    return shared;
}

static int run(const struct cli_arguments *arguments)
{
    bora_engine_options options = {0};
    double cpu = cli_number(arguments, "cpu", -1);
    if (cpu >= 0)
        options.workers[0] =
            (bora_worker_options){.mode = BORA_WORKER_PINNED, .cpu = (unsigned)cpu};
    bora_engine *engine = cli_open_engine(arguments, options);
    if (!engine)
        return EXIT_FAILURE;
    int status = announce(engine->runtime.port)
                     ? EXIT_SUCCESS
                     : cli_fail("%s is not shared; give --port a DPDK port with share=NAME, such "
                                "as xdp:eth0,share=robot",
                                engine->runtime.port->name);
    /* A failure is ignored: guests need this process even if nobody reads its output. */
    cli_flush();
    if (!freopen("/dev/null", "w", stdout))
        status = cli_fail("cannot open /dev/null");
    while (status == EXIT_SUCCESS && cli_wait(-1, BORA_NEVER)) {
    }
    bora_engine_close(engine);
    return status;
}

const struct cli_command cli_serve = {
    .name = "serve",
    .summary = "own a shared port for other processes",
    .description =
        "Opens a DPDK port that has share=NAME, and carries the traffic of the processes that use "
        "via:NAME until it is stopped. It joins no domain. Only this process needs privileges.\n"
        "It prints one line once guests can attach. They attach again by themselves when it is "
        "restarted.",
    .options =
        (const struct cli_option[]){
            {"cpu", CLI_INTEGER, "N", "spin on this CPU (default: sleep when idle)", 0,
             CPU_SETSIZE - 1},
            {0},
        },
    .examples =
        (const struct cli_example[]){
            {"bora serve --port xdp:eth0,share=robot", "Guests then use BORA_PORT=shm+via:robot."},
            {"bora serve --cpu 3 --port pci:0000:03:00.0,ip=192.0.2.1/24,share=robot,group=robot",
             "A NIC of its own, a core of its own, and only one group's processes as guests."},
            {0},
        },
    .run = run,
};
