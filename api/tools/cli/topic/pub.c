/* bora pub: samples from JSON. */
#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/topic/json_input.h"
#include "api/tools/cli/topic/offered_qos.h"
#include "api/tools/cli/topic/publication.h"

#define DEFAULT_TIMEOUT BORA_SECONDS(5)
#define DEFAULT_LINGER BORA_MS(200) /* or its deletion could overtake best-effort samples */

#define FIRST_XCDR2_ENCAPSULATION 6

struct session {
    const struct cli_arguments *arguments;
    struct cli_publication publication;
    json_t *operand;             /* the sample to repeat, or else */
    struct cli_json_input input; /* gives each */
    struct cli_change change;
    bool prepared;
    json_t *partitions; /* of the first change that names its own */
    bool failed;
};

/* The default partition is announced as no name, or as the empty one. */
static const char *partition_at(const json_t *names, size_t index)
{
    const char *name = json_string_value(json_array_get(names, index));
    return name ? name : index == 0 ? "" : NULL;
}

/* Whether the change has the same partitions as those before it. This command has only one writer,
 * so it would merge streams that partitions had kept apart. */
static bool continues_stream(struct session *session)
{
    json_t *names = session->change.partitions;
    if (!session->partitions)
        session->partitions = json_incref(names);
    for (size_t i = 0; names && partition_at(names, i); i++)
        for (size_t j = 0; partition_at(session->partitions, j); j++)
            if (strcmp(partition_at(names, i), partition_at(session->partitions, j)) == 0)
                return true;
    return !names;
}

/* Reads the next change. False at the end of the input, or with `failed` set. */
static bool prepare_next(struct session *session)
{
    struct cli_publication *publication = &session->publication;
    if (session->operand && session->prepared)
        return true;
    json_t *sample =
        session->operand ? json_incref(session->operand) : cli_read_json(&session->input);
    session->failed |= session->input.failed;
    if (!sample)
        return false;
    struct cli_encoding encoding = {publication->type.model,
                                    publication->representation == BORA_XCDR2,
                                    cli_flag(session->arguments, "defaults")};
    cli_change_free(&session->change);
    session->change = cli_change_from_json(&encoding, publication->type.descriptor.keyed, sample);
    session->prepared = true;
    json_decref(sample);
    struct cli_payload *payload = &session->change.payload;
    if (!payload->refusal && !continues_stream(session))
        payload->refusal = cli_format("it was recorded in another partition than the lines before; "
                                      "record one with echo --partition");
    if (!payload->refusal)
        return true;
    if (session->operand)
        cli_fail("%s", payload->refusal);
    else
        cli_fail("line %lu: %s", session->input.line, payload->refusal);
    session->failed = true;
    return false;
}

/* The time between two changes as they were first written, if both have a time. */
static bora_duration recorded_gap(double before, double time)
{
    const double longest = 1e6;
    return before && time > before && time - before < longest
               ? (bora_duration)((time - before) * 1e9)
               : 0;
}

/* A late sample is not followed by a burst. */
static uint64_t write_all(struct session *session)
{
    double rate = cli_number(session->arguments, "rate", 0);
    uint64_t wanted = (uint64_t)cli_number(session->arguments, "count", session->operand && !rate),
             written = 0;
    bool paced = cli_flag(session->arguments, "paced");
    double latest = 0;
    bora_duration period = rate ? (bora_duration)(1e9 / rate) : 0;
    for (bora_time due = bora_now(); !cli_stopping(); due = bora_after(due, period)) {
        if ((period || paced) && !cli_wait(-1, due))
            break;
        if (!cli_publication_write(&session->publication, &session->change)) {
            session->failed = true;
            break;
        }
        due = !paced && bora_before(bora_after(due, period), bora_now()) ? bora_now() : due;
        latest = session->change.time > latest ? session->change.time : latest;
        if (++written == wanted || !prepare_next(session))
            break;
        if (paced)
            period = recorded_gap(latest, session->change.time);
    }
    return written;
}

/* The first sample is checked before any reader hears of the writer. */
static int publish(struct session *session)
{
    struct cli_publication *publication = &session->publication;
    if (!cli_publication_choose_type(publication))
        return EXIT_FAILURE;
    if (!prepare_next(session))
        return session->failed || cli_stopping() ? EXIT_FAILURE
                                                 : cli_fail("the input has no sample");
    /* One that was given in hexadecimal has a representation of its own. */
    const uint8_t *bytes = session->change.payload.bytes;
    if (bytes && !cli_flag(session->arguments, "representation"))
        publication->representation =
            bytes[1] >= FIRST_XCDR2_ENCAPSULATION ? BORA_XCDR2 : BORA_XCDR1;
    if (!cli_publication_open(publication) || !write_all(session))
        return EXIT_FAILURE;
    bool delivered = cli_publication_finish(publication);
    if (cli_latches(session->arguments) && !cli_flag(session->arguments, "linger") &&
        !session->failed)
        cli_wait(-1, BORA_NEVER);
    else
        cli_sleep(cli_duration(session->arguments, "linger", DEFAULT_LINGER));
    return delivered && !session->failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const struct cli_arguments *arguments)
{
    const char *text = arguments->operands[1];
    if (cli_flag(arguments, "paced") && cli_flag(arguments, "rate"))
        return cli_misuse("--paced does not go with --rate");
    if (cli_check_offer(arguments))
        return CLI_EXIT_USAGE;
    struct cli_idl idl;
    struct cli_domain domain;
    struct session *session = cli_need(calloc(1, sizeof *session));
    session->arguments = arguments;
    session->publication =
        (struct cli_publication){.domain = &domain,
                                 .idl = &idl,
                                 .arguments = arguments,
                                 .timeout = cli_duration(arguments, "timeout", DEFAULT_TIMEOUT)};
    int status = cli_idl_load(&idl, arguments);
    if (status == 0 && text && strcmp(text, "-") != 0 && !(session->operand = cli_parse_json(text)))
        status = EXIT_FAILURE;
    if (status == 0 && !cli_domain_open(&domain, arguments, cli_write_log))
        status = EXIT_FAILURE;
    if (status == 0) {
        domain = cli_in_all_partitions(&domain); /* any endpoint can tell the type */
        status = publish(session);
        cli_domain_close(&domain);
    }
    cli_publication_free(&session->publication);
    cli_idl_free(&idl);
    json_decref(session->operand);
    json_decref(session->partitions);
    cli_change_free(&session->change);
    free(session);
    return status;
}

const struct cli_command cli_pub = {
    .name = "pub",
    .summary = "write samples that are given as JSON",
    .description =
        "Writes a sample, or without one each JSON value on stdin, in the form that bora echo "
        "prints, with or without --info. The type comes from --idl, or else from the topic's "
        "endpoints. A member that is "
        "unknown, missing or out of range is refused by name, and nothing more is written.\n"
        "It offers the QoS that the readers ask for, but for policies that options set, and waits "
        "for them before it writes. Unless it latches, the exit status is 0 only if a reader "
        "matched, and each reliable one that stayed acknowledged it all. Leaving disposes no "
        "instance.",
    .operands = "TOPIC [JSON]",
    .options =
        (const struct cli_option[]){
            {"count", CLI_INTEGER, "N",
             "stop after this many samples (default: 1; with --rate or stdin, no limit)", 1, 1e15,
             'n'},
            {"rate", CLI_REAL, "HZ", "write this many a second (default: back to back)", 1e-4, 1e6,
             'r'},
            {"paced", CLI_FLAG, NULL, "keep the intervals that echo --info recorded"},
            {"defaults", CLI_FLAG, NULL,
             "let members be left out, and send those as zero or empty"},
            CLI_PARTITION_OPTION("write in this partition, which may hold * ? and [] (default: '', "
                                 "the default one)"),
            {"timeout", CLI_REAL, "SECONDS",
             "how long to wait for a reader, and for it to acknowledge (default: 5)", 0, 1e6},
            CLI_EXPECT_OPTION,
            {"linger", CLI_REAL, "SECONDS",
             "how long to stay afterwards (default: 0.2; with --latch, for ever)", 0, 1e6},
            CLI_OFFER_OPTIONS,
            CLI_IDL_OPTIONS,
            {0},
        },
    .examples =
        (const struct cli_example[]){
            {"bora pub Demo/SensorData --defaults '{\"temperature\": 21.5}'",
             "One sample, of the type that the reader has."},
            {"bora pub Demo/SensorData --idl demo.idl --type demo::msg::SensorData --rate 20 "
             "<samples.jsonl",
             "A recording that bora echo made, at 20 Hz."},
            {"bora pub Demo/SensorData --idl demo.idl --latch --defaults '{}'",
             "A value for every reader that comes, until it is interrupted."},
            {0},
        },
    .run = run,
};
