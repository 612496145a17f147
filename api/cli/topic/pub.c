/* bora pub: samples from JSON. */
#include "api/cli/base/stop.h"
#include "api/cli/sample/sample.h"
#include "api/cli/topic/json_input.h"
#include "api/cli/topic/publication.h"

#define DEFAULT_TIMEOUT BORA_SECONDS(5)
#define DEFAULT_LINGER BORA_MS(200) /* a goodbye can overtake samples that nobody acknowledges */

#define FIRST_XCDR2_ENCAPSULATION 6

struct session {
    const struct cli_arguments *arguments;
    struct cli_publication publication;
    json_t *operand;             /* the sample to repeat, or else */
    struct cli_json_input input; /* gives each */
    struct cli_payload payload;
    bool failed;
};

/* Replaces the payload. False at the end of the input, or with `failed` set. */
static bool prepare_next(struct session *session)
{
    struct cli_publication *publication = &session->publication;
    if (session->operand && session->payload.bytes)
        return true;
    json_t *sample =
        session->operand ? json_incref(session->operand) : cli_read_json(&session->input);
    session->failed |= session->input.failed;
    if (!sample)
        return false;
    struct cli_encoding encoding = {publication->type.model,
                                    publication->representation == BORA_XCDR2,
                                    cli_flag(session->arguments, "defaults")};
    free(session->payload.bytes);
    struct cli_payload *payload = &session->payload;
    *payload = cli_encode_sample(&encoding, sample);
    json_decref(sample);
    if (!payload->refusal)
        return true;
    if (session->operand)
        cli_fail("%s", payload->refusal);
    else
        cli_fail("line %lu: %s", session->input.line, payload->refusal);
    free(payload->refusal);
    session->failed = true;
    return false;
}

/* A late sample is not followed by a burst. */
static uint64_t write_all(struct session *session)
{
    double rate = cli_number(session->arguments, "rate", 0);
    uint64_t wanted = (uint64_t)cli_number(session->arguments, "count", session->operand && !rate),
             written = 0;
    bora_duration period = rate ? (bora_duration)(1e9 / rate) : 0;
    for (int64_t due = cli_now(); !cli_stopping(); due += period) {
        if (period && !cli_wait(-1, due))
            break;
        if (!cli_publication_write(&session->publication, session->payload.bytes,
                                   session->payload.size)) {
            session->failed = true;
            break;
        }
        due = cli_now() > due + period ? cli_now() : due;
        if (++written == wanted || !prepare_next(session))
            break;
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
    publication->representation =
        session->payload.bytes[1] >= FIRST_XCDR2_ENCAPSULATION ? BORA_XCDR2 : BORA_XCDR1;
    if (!cli_publication_open(publication) || !write_all(session))
        return EXIT_FAILURE;
    bool delivered = cli_publication_finish(publication);
    cli_sleep(cli_duration(session->arguments, "linger", DEFAULT_LINGER));
    return delivered && !session->failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const struct cli_arguments *arguments)
{
    const char *text = arguments->operands[1];
    struct cli_idl idl;
    struct cli_domain domain;
    struct session *session = cli_need(calloc(1, sizeof *session));
    const char **partitions = cli_values(arguments, "partition", &(size_t){0});
    session->arguments = arguments;
    session->publication =
        (struct cli_publication){.domain = &domain,
                                 .idl = &idl,
                                 .operand = arguments->operands[0],
                                 .partitions = partitions,
                                 .strength = (int32_t)cli_number(arguments, "strength", 0),
                                 .timeout = cli_duration(arguments, "timeout", DEFAULT_TIMEOUT)};
    int status = cli_idl_load(&idl, arguments);
    if (status == 0 && text && strcmp(text, "-") != 0 && !(session->operand = cli_parse_json(text)))
        status = EXIT_FAILURE;
    if (status == 0 && !cli_domain_open(&domain, arguments, cli_write_log))
        status = EXIT_FAILURE;
    if (status == 0) {
        status = publish(session);
        cli_domain_close(&domain);
    }
    cli_publication_free(&session->publication);
    cli_idl_free(&idl);
    json_decref(session->operand);
    free(session->payload.bytes);
    free(session);
    free(partitions);
    return status;
}

const struct cli_command cli_pub = {
    .name = "pub",
    .summary = "write samples that are given as JSON",
    .description =
        "Writes a sample, or without one each JSON value on stdin, in the form that bora echo "
        "prints. The type comes from --idl, or else from the topic's endpoints. A member that is "
        "unknown, missing or out of range is refused by name, and nothing more is written.\n"
        "It offers the QoS that the readers ask for, and waits for them before it writes. The exit "
        "status is 0 only if a reader matched, and each reliable one that stayed "
        "acknowledged it all.",
    .operands = "TOPIC [JSON]",
    .least_operands = 1,
    .most_operands = 2,
    .options =
        (const struct cli_option[]){
            {"count", CLI_INTEGER, "N",
             "stop after this many samples (default: 1; with --rate or stdin, no limit)", 1, 1e15,
             'n'},
            {"rate", CLI_REAL, "HZ", "write this many a second (default: back to back)", 1e-4, 1e6,
             'r'},
            {"defaults", CLI_FLAG, NULL,
             "let members be left out, and send those as zero or empty"},
            {"partition", CLI_TEXT, "NAME", "write in this partition, and not the default one",
             .repeatable = true},
            {"strength", CLI_INTEGER, "N", "for readers with exclusive ownership (default: 0)", 0,
             INT32_MAX},
            {"timeout", CLI_REAL, "SECONDS",
             "how long to wait for a reader, and for it to acknowledge (default: 5)", 0, 1e6},
            {"linger", CLI_REAL, "SECONDS", "how long to stay afterwards (default: 0.2)", 0, 1e6},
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
            {0},
        },
    .run = run,
};
