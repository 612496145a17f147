/* bora top: which engines to look at, how often, and in what form. */
#include "api/tools/cli/base/command.h"
#include "api/tools/cli/base/output.h"
#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/monitor/screen.h"

#include <math.h>
#include <unistd.h>

/* So that a screen appears soon. A sleeping worker accounts for its time at least this often. */
#define FIRST_INTERVAL BORA_MS(300)

/* So that a process in a debugger does not freeze the screen. */
#define LIVE_TIMEOUT BORA_SECONDS(1)

static bool uses_port(const json_t *engine, const char *spec)
{
    const json_t *ports = json_object_get(engine, "ports");
    for (size_t i = 0; i < json_array_size(ports); i++)
        if (cli_spec_has_port(spec, cli_text_of(json_array_get(ports, i), "port")))
            return true;
    return !ports;
}

static void keep_domain(json_t *engine, const char *scopes, uint32_t domain)
{
    const json_t *all = json_object_get(engine, scopes);
    json_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(all); i++)
        if (json_integer_value(json_object_get(json_array_get(all, i), "domain")) == domain)
            json_array_append(kept, json_array_get(all, i));
    json_object_set_new(engine, scopes, kept);
}

/* Returns the exit status. With `explains`, it also says what is amiss. */
static int look(const struct cli_arguments *arguments, struct cli_snapshots *snapshots,
                bora_duration timeout, bool explains)
{
    struct cli_engines engines = cli_engines_call(arguments->operands[0]);
    *snapshots = cli_snapshots_take(&engines, timeout);
    int status = EXIT_SUCCESS;
    for (size_t i = json_array_size(snapshots->engines); i-- > 0;) {
        json_t *engine = json_array_get(snapshots->engines, i);
        if (*cli_text_of(engine, "error")) {
            status = EXIT_FAILURE;
            if (explains)
                cli_fail("process %d: %s", engines.all[i].pid, cli_text_of(engine, "error"));
        } else if (!uses_port(engine, arguments->port)) {
            json_array_remove(snapshots->engines, i);
        } else if (cli_flag(arguments, "domain")) {
            keep_domain(engine, "writers", arguments->domain);
            keep_domain(engine, "readers", arguments->domain);
        }
    }
    if (!json_array_size(snapshots->engines)) {
        status = EXIT_FAILURE;
        if (explains && engines.count)
            cli_fail("no such process uses the port '%s'", arguments->port);
        else if (explains)
            cli_engines_explain_absence(&engines, arguments->operands[0]);
    }
    cli_engines_free(&engines);
    return status;
}

static void print_json(const struct cli_snapshots *snapshots)
{
    for (size_t i = 0; i < json_array_size(snapshots->engines); i++)
        cli_print_json(json_incref(json_array_get(snapshots->engines, i)));
}

/* Tables have rates, so each needs the look before it. JSON has the counters as they are. */
static int report(const struct cli_arguments *arguments, struct cli_snapshots *snapshots,
                  int status)
{
    bool terminal = !arguments->json && isatty(STDOUT_FILENO);
    bool endless = cli_flag(arguments, "watch") || terminal;
    double count = cli_number(arguments, "count", endless ? INFINITY : 1);
    struct cli_screen screen = {.live = terminal && count > 1, .zeros = cli_flag(arguments, "all")};
    bora_duration interval = cli_duration(arguments, "interval", BORA_SECONDS(1));
    bora_duration pause = screen.live && interval > FIRST_INTERVAL ? FIRST_INTERVAL : interval;
    if (arguments->json)
        print_json(snapshots);
    for (uint64_t shown = arguments->json; (double)shown < count && cli_flush() && cli_sleep(pause);
         shown++) {
        struct cli_snapshots before = *snapshots;
        status = look(arguments, snapshots, screen.live ? LIVE_TIMEOUT : CLI_ENGINE_TIMEOUT, false);
        if (arguments->json) {
            print_json(snapshots);
        } else if (!cli_stopping()) {
            if (shown && !screen.live)
                putchar('\n');
            cli_draw_screen(screen, snapshots, &before);
        }
        cli_snapshots_free(&before);
        pause = interval;
    }
    return cli_stopping() ? EXIT_SUCCESS : status;
}

static int run(const struct cli_arguments *arguments)
{
    bool prometheus = cli_flag(arguments, "prometheus");
    if (prometheus &&
        (arguments->json || cli_flag(arguments, "watch") || cli_flag(arguments, "count")))
        return cli_misuse(
            "--prometheus prints one report, so it goes without --json, --watch and --count");
    /* Room for a screen, so that the terminal does not show it half drawn. */
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);

    struct cli_snapshots snapshots;
    int status = look(arguments, &snapshots, CLI_ENGINE_TIMEOUT, true);
    if (prometheus)
        cli_print_prometheus(&snapshots);
    else if (json_array_size(snapshots.engines) || cli_flag(arguments, "watch"))
        status = report(arguments, &snapshots, status);
    cli_snapshots_free(&snapshots);
    return status;
}

const struct cli_command cli_top = {
    .name = "top",
    .summary = "show the live counters of running Bora processes",
    .description =
        "Shows the counters of the Bora processes on this host, or of the one that PROCESS names "
        "by PID, name or engine id: each worker's useful work, each port's and endpoint's traffic "
        "and queues, and under each whatever it has dropped, and why. It sends nothing on any "
        "port, and no worker does anything for it. It needs the process's user, or root.\n"
        "On a terminal it keeps the screen up to date. Elsewhere it prints one report. --port "
        "picks the processes that use a port, and --domain their endpoints in a domain; by default "
        "it shows all.",
    .operands = "[PROCESS]",
    .lists = true,
    .options =
        (const struct cli_option[]){
            {"interval", CLI_REAL, "SECONDS", "the time between reports (default: 1)", 0.01, 86400,
             'i'},
            {"count", CLI_INTEGER, "N", "stop after this many reports", 1, 1e15, 'n'},
            {"watch", CLI_FLAG, NULL, "go on reporting, and wait for processes to start",
             .letter = 'w'},
            {"all", CLI_FLAG, NULL, "list every counter, even if it is zero", .letter = 'a'},
            {"prometheus", CLI_FLAG, NULL, "print Prometheus's text format"},
            {0},
        },
    .examples =
        (const struct cli_example[]){
            {"bora top", "Watch every Bora process."},
            {"bora top controller --json | jq '.readers[].counters[\"reader.lost\"]'",
             "Print how many samples each of a program's readers has lost."},
            {"bora top --prometheus > bora.tmp; mv bora.tmp bora.prom",
             "Write a file for the textfile collector of Prometheus's node exporter."},
            {0},
        },
    .run = run,
};
