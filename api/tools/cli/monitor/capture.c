/* bora capture: an engine's records of its datagrams, to a pcapng file. */
#include "api/tools/cli/base/command.h"
#include "api/tools/cli/base/output.h"
#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/monitor/engines.h"
#include "api/tools/cli/monitor/pcapng.h"
#include "engine/base/log.h"
#include "engine/discovery/locator.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define LARGEST_DATAGRAM 65507
#define INPUT_SIZE (256 << 10)
#define DEFAULT_MEGABYTES 16

struct capture {
    const struct cli_arguments *arguments;
    const struct cli_engine *engine;
    const char *path;
    FILE *file; /* NULL until the engine offers a wanted port, so a refusal overwrites nothing */
    char ports[BORA_MAX_MEMBERS][512];
    unsigned port_count;
    unsigned wanted_ports; /* as bits */
    uint64_t limit;
    uint64_t written;
    uint64_t dropped;
    uint64_t unreported; /* dropped datagrams that no written packet has reported yet */
    bool ended;          /* nothing more is awaited from the engine */
    bool failed;         /* a message has said why */
    size_t input_size;
    uint8_t input[INPUT_SIZE];
};

/* Samples can be private, so a new file is its owner's alone. */
static bool open_file(struct capture *capture)
{
    int fd = !strcmp(capture->path, "-")
                 ? dup(STDOUT_FILENO)
                 : open(capture->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return !cli_fail("cannot write %s: %m", capture->path);
    capture->file = cli_need(fdopen(fd, "w"));
    char process[4 * sizeof capture->engine->process];
    bora_escape(process, sizeof process, capture->engine->process);
    CLI_AUTO char *comment = cli_format("process %d (%s), engine %s", capture->engine->pid, process,
                                        capture->engine->id);
    cli_pcapng_begin(capture->file, comment);
    for (unsigned i = 0; i < capture->port_count; i++)
        cli_pcapng_add_interface(capture->file, capture->ports[i]);
    cli_note("capturing from %s", comment);
    return true;
}

/* The engine's own end of a datagram has one of its domain's UDP ports. */
static bool is_wanted(const struct capture *capture, const struct bora_capture_record *record)
{
    const struct cli_arguments *arguments = capture->arguments;
    uint16_t port = record->kind == BORA_RECORD_SENT ? record->from_port : record->to_port;
    uint16_t first = bora_group_address(arguments->domain, BORA_METATRAFFIC).port;
    uint32_t last =
        bora_unicast_port(arguments->domain, BORA_PARTICIPANT_INDICES - 1, BORA_USER_TRAFFIC);
    return capture->wanted_ports >> record->member & 1 &&
           (!cli_flag(arguments, "domain") || (port >= first && port <= last));
}

static bool add_port(struct capture *capture, const char *text)
{
    bool wanted = cli_spec_has_port(capture->arguments->port, text);
    if (wanted && !capture->file && !open_file(capture))
        return false;
    char *name = capture->ports[capture->port_count];
    bora_escape(name, sizeof *capture->ports, text);
    capture->wanted_ports |= (unsigned)wanted << capture->port_count++;
    if (capture->file)
        cli_pcapng_add_interface(capture->file, name);
    return true;
}

static bool add_datagram(struct capture *capture, struct bora_capture_record record,
                         const uint8_t *payload)
{
    capture->ended = !capture->file; /* all the ports have been named by now */
    if (!is_wanted(capture, &record))
        return true;
    record.dropped = capture->unreported;
    capture->unreported = 0;
    capture->written++;
    cli_pcapng_add_datagram(capture->file, &record, payload);
    return true;
}

/* False after a message. */
static bool take_record(struct capture *capture, struct bora_capture_record record,
                        const uint8_t *bytes)
{
    char text[256];
    if (capture->written == capture->limit) {
        capture->ended = record.kind == BORA_RECORD_END;
        return true;
    }
    capture->dropped += record.dropped;
    capture->unreported += record.dropped;
    if ((record.kind == BORA_RECORD_RECEIVED || record.kind == BORA_RECORD_SENT) &&
        record.member < capture->port_count && record.size <= record.datagram_size &&
        record.datagram_size <= LARGEST_DATAGRAM)
        return add_datagram(capture, record, bytes);
    snprintf(text, sizeof text, "%.*s", (int)record.size, bytes);
    if (record.kind == BORA_RECORD_PORT && capture->port_count < BORA_MAX_MEMBERS)
        return add_port(capture, text);
    if (record.kind == BORA_RECORD_END && capture->port_count)
        return capture->ended = true;
    return !cli_fail("process %d: %s", capture->engine->pid,
                     record.kind == BORA_RECORD_REFUSAL ? text : "its answer is malformed");
}

static bool wants_more(const struct capture *capture)
{
    return !capture->ended && !capture->failed;
}

/* Takes what has come. False once the engine has hung up, or the file takes no more. */
static bool read_records(struct capture *capture)
{
    ssize_t got = read(capture->engine->fd, capture->input + capture->input_size,
                       INPUT_SIZE - capture->input_size);
    if (got <= 0)
        return got < 0 && errno == EAGAIN;
    const uint8_t *at = capture->input, *end = at + capture->input_size + got;
    for (struct bora_capture_record record;
         wants_more(capture) && (size_t)(end - at) >= sizeof record;
         at += sizeof record + record.size) {
        memcpy(&record, at, sizeof record);
        if (record.size > LARGEST_DATAGRAM)
            record = (struct bora_capture_record){0};
        if ((size_t)(end - at) < sizeof record + record.size)
            break;
        capture->failed = !take_record(capture, record, at + sizeof record);
    }
    capture->input_size = (size_t)(end - at);
    memmove(capture->input, at, capture->input_size);
    if (!capture->file || (fflush(capture->file) == 0 && !ferror(capture->file)))
        return true;
    /* It is no failure if the reader of a pipe has closed it. */
    capture->ended = errno == EPIPE;
    capture->failed = !capture->ended && cli_fail("cannot write %s: %m", capture->path);
    return false;
}

/* Unlike cli_wait(), this waits even after Ctrl-C. */
static bool await_input(int fd)
{
    return poll(&(struct pollfd){fd, POLLIN}, 1, CLI_ENGINE_TIMEOUT / BORA_MS(1)) != 0;
}

/* Returns whether the engine is still there. */
static bool follow(struct capture *capture)
{
    int fd = capture->engine->fd;
    bool connected = true;
    while (connected && wants_more(capture) && !capture->file && await_input(fd))
        connected = read_records(capture);
    if (!capture->file)
        return connected;

    bora_duration duration = cli_duration(capture->arguments, "duration", 0);
    bora_time deadline = duration ? bora_after(bora_now(), duration) : BORA_NEVER;
    while (connected && wants_more(capture) && capture->written < capture->limit &&
           bora_before(bora_now(), deadline) && cli_wait(fd, deadline))
        connected = read_records(capture);

    /* Once the engine has said that it has ended, it is ready for the next capture. */
    shutdown(fd, SHUT_WR);
    while (connected && wants_more(capture) && await_input(fd))
        connected = read_records(capture);
    return connected;
}

static int conclude(struct capture *capture, bool connected)
{
    pid_t pid = capture->engine->pid;
    if (!capture->file && capture->failed)
        return EXIT_FAILURE;
    if (!capture->file && capture->port_count)
        return cli_fail("process %d does not use the port '%s'", pid, capture->arguments->port);
    if (!capture->file)
        return cli_fail("process %d: %s", pid, cli_explain_silence(connected));
    if (wants_more(capture) && capture->written < capture->limit)
        cli_note("process %d %s, so its last datagrams may be missing", pid,
                 connected ? "has stopped answering" : "has ended");
    cli_pcapng_end(capture->file, bora_wall_now(), capture->dropped);
    if (fclose(capture->file) != 0 && errno != EPIPE && !capture->failed)
        return cli_fail("cannot write %s: %m", capture->path);
    if (capture->failed)
        return EXIT_FAILURE;
    cli_note("%" PRIu64 " datagrams captured, %" PRIu64 " missed%s", capture->written,
             capture->dropped,
             capture->dropped ? "; a larger --buffer or a --snap-length would miss fewer" : "");
    return EXIT_SUCCESS;
}

static int capture_from(const struct cli_engine *engine, const struct cli_arguments *arguments,
                        const char *path)
{
    struct capture *capture = cli_need(calloc(1, sizeof *capture));
    capture->arguments = arguments;
    capture->engine = engine;
    capture->path = path;
    capture->limit = (uint64_t)cli_number(arguments, "count", 1e18);
    struct bora_monitor_request request = {
        .kind = BORA_REQUEST_CAPTURE,
        .snap_length = (uint32_t)cli_number(arguments, "snap-length", LARGEST_DATAGRAM),
        .megabytes = (uint32_t)cli_number(arguments, "buffer", DEFAULT_MEGABYTES)};
    bool connected = engine->fd < 0 || (cli_engine_ask(engine, request) && follow(capture));
    int status = conclude(capture, connected);
    free(capture);
    return status;
}

static int run(const struct cli_arguments *arguments)
{
    const char *path = cli_value(arguments, "output", 0), *wanted = arguments->operands[0];
    path = path ? path : "-";
    if (!strcmp(path, "-") && isatty(STDOUT_FILENO))
        return cli_misuse(
            "pcapng is not for a terminal; give --output FILE, or pipe it to tshark -r -");
    struct cli_engines engines = cli_engines_call(wanted);
    int status = EXIT_FAILURE;
    if (engines.count == 1) {
        status = capture_from(engines.all, arguments, path);
    } else if (engines.count == 0) {
        cli_engines_explain_absence(&engines, wanted);
    } else {
        cli_fail("name one of these, by PID or by engine id:");
        for (const struct cli_engine *one = engines.all; one < engines.all + engines.count; one++)
            cli_note("  pid %d  engine %s  %s", one->pid, one->id, one->process);
    }
    cli_engines_free(&engines);
    return status;
}

const struct cli_command cli_capture = {
    .name = "capture",
    .summary = "record a running Bora process's traffic as pcapng",
    .description =
        "Records the datagrams that a Bora process sends and receives, on any kind of port, even "
        "those that tcpdump cannot see. PROCESS is a PID, a name or an engine id, and may be left "
        "out if only one is running. It needs the process's user, or root.\n"
        "It ends on Ctrl-C, or with the process. A worker never waits for it: what does not fit in "
        "the buffer is missing from the capture only, and is counted. --port and --domain pick the "
        "traffic; by default it records all.",
    .operands = "[PROCESS]",
    .options =
        (const struct cli_option[]){
            {"output", CLI_TEXT, "FILE", "where to write (default: standard output)",
             .letter = 'o'},
            {"count", CLI_INTEGER, "N", "stop after this many datagrams", 1, 1e15, 'n'},
            {"duration", CLI_REAL, "SECONDS", "stop after this long", 0.001, 1e9},
            {"snap-length", CLI_INTEGER, "BYTES",
             "keep only this much of each UDP payload (default: all)", 1, LARGEST_DATAGRAM, 's'},
            {"buffer", CLI_INTEGER, "MEGABYTES",
             "the memory that the process sets aside for each worker (default: 16)", 1,
             BORA_CAPTURE_MAX_MEGABYTES},
            {0},
        },
    .examples =
        (const struct cli_example[]){
            {"bora capture controller --duration 10 -o robot.pcapng",
             "Record ten seconds, for Wireshark."},
            {"bora capture 4242 | tshark -r - -Y rtps", "Decode a process's traffic as it flows."},
            {0},
        },
    .run = run,
};
