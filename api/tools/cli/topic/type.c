/* bora type: a topic's type, as its endpoints describe it. */
#include "api/dcps/entity.h"
#include "api/dcps/remote_type.h"
#include "api/tools/cli/discovery/describe.h"
#include "api/tools/cli/discovery/findings.h"
#include "api/tools/cli/sample/sample.h"
#include "api/types/xtypes/print.h"
#include "engine/discovery/type_lookup.h"

/* A sample with every member at its default, or NULL if the type has none. */
static char *default_sample(const struct bora_loaded_type *loaded)
{
    if (loaded->unsupported)
        return NULL;
    json_auto_t *nothing = json_object();
    struct cli_payload payload =
        cli_encode_sample(&(struct cli_encoding){loaded->type, true, true}, nothing);
    char *text = NULL;
    if (payload.bytes) {
        size_t size;
        FILE *out = cli_need(open_memstream(&text, &size));
        cli_print_sample(out, loaded->type, payload.bytes, payload.size, false);
        fclose(out);
    }
    free(payload.bytes);
    free(payload.refusal);
    return text;
}

/* For free(); NULL after a message. Names in a learnt type are plain identifiers. */
static char *text_of_type(const struct cli_domain *domain, bora_guid guid, const json_t *endpoint,
                          bool as_sample)
{
    struct bora_remote_type remote;
    if (bora_fetch_remote_type(domain->participant, guid, BORA_NO_WAIT, &remote) < 0) {
        cli_note("%s %s has %s, but %s", cli_text_of(endpoint, "role"),
                 cli_text_of(endpoint, "guid"), cli_text_of(endpoint, "type"), bora_last_error());
        return NULL;
    }
    char *text = NULL;
    if (!as_sample) {
        size_t size;
        FILE *out = cli_need(open_memstream(&text, &size));
        if (!remote.named)
            fputs("// Its owner does not tell the names, so these are made up.\n", out);
        cli_need(bora_print_idl(out, remote.loaded.type) == 0 ? out : NULL);
        fclose(out);
    } else if (!(text = default_sample(&remote.loaded))) {
        cli_note("no sample of %s can be made", cli_text_of(endpoint, "type"));
    }
    bora_model_destroy(remote.loaded.model);
    return text;
}

/* Each different text, with the endpoints that have it. NULL if the command should stop. */
static json_t *gather(const struct cli_domain *domain, const char *operand, bool as_sample)
{
    cli_domain_lock(domain);
    CLI_AUTO char *topic = cli_resolve_topic(domain, operand);
    CLI_AUTO struct bora_proxy_endpoint **proxies = cli_endpoints_named(domain, topic);
    json_t *endpoints = json_array(), *endpoint;
    for (struct bora_proxy_endpoint **at = proxies; *at; at++)
        json_array_append_new(endpoints, cli_describe_endpoint(*at));
    bora_guid *guids = cli_need(calloc(json_array_size(endpoints) + 1, sizeof *guids));
    size_t i;
    for (i = 0; proxies[i]; i++) {
        guids[i] = bora_public_guid(&proxies[i]->endpoint.guid);
        bora_type_lookup_need(proxies[i]);
    }
    cli_domain_unlock(domain);
    if (!*proxies) {
        cli_note("no writer or reader is on '%s'", topic);
        cli_note_absence(domain, operand, CLI_WRITERS | CLI_READERS);
    }

    json_t *versions = cli_domain_await_types(domain, topic) ? json_object() : NULL;
    json_array_foreach(endpoints, i, endpoint) {
        CLI_AUTO char *text = versions ? text_of_type(domain, guids[i], endpoint, as_sample) : NULL;
        if (text && !json_object_get(versions, text))
            json_object_set_new(versions, text, json_array());
        if (text)
            json_array_append(json_object_get(versions, text), endpoint);
    }
    json_decref(endpoints);
    free(guids);
    return versions;
}

static void print_as_json(json_t *versions)
{
    json_t *list = json_array(), *endpoints;
    const char *idl;
    json_object_foreach(versions, idl, endpoints) {
        json_array_append_new(list, json_pack("{ss ss sO}", "type",
                                              cli_text_of(json_array_get(endpoints, 0), "type"),
                                              "idl", idl, "endpoints", endpoints));
    }
    cli_print_json(list);
}

static void print_as_text(json_t *versions, bool as_sample)
{
    const char *text;
    const json_t *endpoints, *endpoint;
    bool several = json_object_size(versions) > 1;
    json_object_foreach(versions, text, endpoints) {
        for (size_t i = 0; several && !as_sample && (endpoint = json_array_get(endpoints, i));
             i++) {
            CLI_AUTO char *name = cli_name_endpoint(endpoint);
            cli_print(CLI_FAINT, "// %s\n", name);
        }
        printf("%s%s", text, several || as_sample ? "\n" : "");
    }
    if (several)
        cli_note("the topic's endpoints have %zu different types", json_object_size(versions));
}

static int run(const struct cli_arguments *arguments)
{
    bool as_sample = cli_flag(arguments, "sample");
    struct cli_domain domain;
    if (!cli_domain_open(&domain, arguments, cli_write_log))
        return EXIT_FAILURE;
    json_auto_t *versions = cli_domain_listen(&domain, arguments)
                                ? gather(&domain, arguments->operands[0], as_sample)
                                : NULL;
    cli_domain_close(&domain);
    bool found = json_object_size(versions) > 0;
    if (versions && arguments->json && !as_sample)
        print_as_json(versions);
    else
        print_as_text(versions, as_sample);
    return found ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command cli_type = {
    .name = "type",
    .summary = "print a topic's type as IDL",
    .description = "Asks a topic's writers and readers for their type, and prints it as IDL that "
                   "bora-idl compiles. If they have different types it prints each, under the "
                   "endpoints that have it. It fails if none of them tells.",
    .operands = "TOPIC",
    .lists = true,
    .options =
        (const struct cli_option[]){
            {"sample", CLI_FLAG, NULL, "print a sample of default values instead, for bora pub"},
            CLI_LISTEN_OPTIONS,
            {0},
        },
    .examples =
        (const struct cli_example[]){
            {"bora type Demo/SensorData >SensorData.idl", "The IDL of a running program."},
            {"bora type --sample Demo/SensorData", "The JSON that bora pub expects."},
            {0},
        },
    .run = run,
};
