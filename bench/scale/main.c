/* bora-scale: what more readers cost a writer, and what more endpoints cost discovery. */
#include "bench/common/option.h"
#include "bench/common/report.h"
#include "bench/scale/roles.h"

#include <signal.h>
#include <string.h>

static const char usage[] =
    "usage: bora-scale write|read|announce|discover COUNT\n"
    "write times a best-effort writer, whose COUNT readers are in read.\n"
    "discover times the matching of COUNT writers with the readers in announce.\n"
    "read and announce run until interrupted. scripts/bench drives all four.\n";

static sigset_t interrupt;

void bora_scale_ready(void)
{
    puts("ready");
    fflush(stdout);
}

void bora_scale_await_interrupt(void)
{
    while (sigwaitinfo(&interrupt, NULL) != SIGINT) {
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        json_t *(*run)(uint32_t count);
    } roles[] = {{"write", bora_scale_write},
                 {"read", bora_scale_read},
                 {"announce", bora_scale_announce},
                 {"discover", bora_scale_discover}};
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, NULL);
    uint64_t count;
    for (size_t i = 0; argc == 3 && i < sizeof roles / sizeof *roles; i++)
        if (!strcmp(argv[1], roles[i].name) &&
            bora_option_integer("COUNT", argv[2], 1, 100000, &count))
            return bora_report_print(roles[i].run((uint32_t)count), true) ? EXIT_SUCCESS
                                                                          : EXIT_FAILURE;
    bora_misuse(usage);
}
