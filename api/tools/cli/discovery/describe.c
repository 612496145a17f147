#include "api/tools/cli/discovery/describe.h"

#include "engine/discovery/compatibility.h"
#include "engine/discovery/peer_name.h"

json_t *cli_describe_guid(const struct bora_rtps_guid *guid)
{
    return json_string(bora_name_guid(guid).text);
}

static json_t *text_or_null(const char *text)
{
    return *text ? cli_json_text(text) : json_null();
}

static json_t *describe_duration(bora_duration duration)
{
    return duration == BORA_INFINITE ? json_null() : json_real((double)duration / BORA_SECOND);
}

static void add_program(json_t *description, const struct bora_proxy_participant *peer)
{
    const struct bora_process *process = &peer->announced.process;
    json_object_set_new(description, "vendor", json_string(bora_name_vendor(peer).text));
    json_object_set_new(description, "program", cli_json_text(bora_name_program(peer).text));
    json_object_set_new(description, "host", text_or_null(process->host));
    json_object_set_new(description, "process", text_or_null(process->name));
    json_object_set_new(description, "pid", process->id ? json_integer(process->id) : json_null());
}

static json_t *describe_locators(const struct bora_locators *unicast,
                                 const struct bora_locators *multicast)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < unicast->count + multicast->count; i++) {
        const struct bora_locators *own = i < unicast->count ? unicast : multicast;
        struct bora_address address = own->addresses[own == unicast ? i : i - unicast->count];
        json_array_append_new(
            list, json_string(bora_ip_and_port_text(own->ip6, address.ip, address.port).text));
    }
    return list;
}

json_t *cli_describe_participant(const struct bora_proxy_participant *peer)
{
    const struct bora_participant_data *data = &peer->announced;
    json_t *description = json_pack(
        "{so}", "guid",
        cli_describe_guid(&(struct bora_rtps_guid){peer->prefix, BORA_ENTITY_PARTICIPANT}));
    add_program(description, peer);
    json_object_update_new(
        description,
        json_pack("{so s{so so} so}", "lease", describe_duration(data->lease), "locators",
                  "discovery",
                  describe_locators(&data->metatraffic_unicast, &data->metatraffic_multicast),
                  "data", describe_locators(&data->default_unicast, &data->default_multicast),
                  "user_data", cli_json_bytes(peer->user_data, peer->user_data_size)));
    return description;
}

json_t *cli_describe_partitions(const struct bora_endpoint_qos *qos)
{
    json_t *partitions = json_array();
    for (size_t at = 0; at < qos->partitions_size; at += strlen(qos->partitions + at) + 1)
        json_array_append_new(partitions, cli_json_text(qos->partitions + at));
    return partitions;
}

static json_t *describe_qos(const struct bora_endpoint_qos *qos)
{
    json_t *all = json_object();
#define SET(name, value) json_object_set_new(all, name, value)
#define SET_KIND(name, policy) SET(name, json_string(bora_policy_kind(policy, qos)))
#define SET_DATA(name, index) \
    SET(name, cli_json_bytes(qos->attachments[index].bytes, qos->attachments[index].size))
    SET_KIND("reliability", BORA_BAD_RELIABILITY);
    SET_KIND("durability", BORA_BAD_DURABILITY);
    SET("history", json_string(qos->keep_all ? "KEEP_ALL" : "KEEP_LAST"));
    SET("depth", qos->keep_all ? json_null() : json_integer(qos->depth));
    SET_KIND("representation", BORA_BAD_REPRESENTATION);
    SET("partitions", cli_describe_partitions(qos));
    SET("deadline", describe_duration(qos->deadline));
    SET("latency_budget", describe_duration(qos->latency_budget));
    SET_KIND("liveliness", BORA_BAD_LIVELINESS);
    SET("liveliness_lease", describe_duration(qos->liveliness_lease));
    SET_KIND("ownership", BORA_BAD_OWNERSHIP);
    SET("ownership_strength", json_integer(qos->strength));
    SET_KIND("destination_order", BORA_BAD_DESTINATION_ORDER);
    SET_KIND("access_scope", BORA_BAD_PRESENTATION);
    SET("coherent_access", json_boolean(qos->coherent_access));
    SET("ordered_access", json_boolean(qos->ordered_access));
    SET("transport_priority", json_integer(qos->transport_priority));
    SET("lifespan", describe_duration(qos->lifespan));
    SET("minimum_separation", describe_duration(qos->separation));
    SET_DATA("user_data", BORA_USER_DATA);
    SET_DATA("topic_data", BORA_TOPIC_DATA);
    SET_DATA("group_data", BORA_GROUP_DATA);
    return all;
}

json_t *cli_describe_endpoint(const struct bora_proxy_endpoint *proxy)
{
    const struct bora_endpoint *endpoint = &proxy->endpoint;
    json_t *description =
        json_pack("{so ss so so sb so}", "guid", cli_describe_guid(&endpoint->guid), "role",
                  bora_role(bora_is_writer(endpoint)), "topic",
                  cli_json_text(endpoint->topic->name), "type", cli_json_text(endpoint->type_name),
                  "keyed", bora_entity_is_keyed(endpoint->guid.entity), "participant",
                  cli_describe_guid(
                      &(struct bora_rtps_guid){endpoint->guid.prefix, BORA_ENTITY_PARTICIPANT}));
    add_program(description, proxy->participant);
    json_t *qos = describe_qos(&endpoint->qos);
    json_object_set_new(description, "qos", qos);
    /* History takes no part in matching, so a stack need not announce it. */
    if (!bora_peer_has(proxy->participant, BORA_PEER_ANNOUNCES_HISTORY) &&
        !endpoint->qos.keep_all && endpoint->qos.depth == 1)
        json_object_update_new(qos, json_pack("{sn sn}", "history", "depth"));
    return description;
}

char *cli_name_endpoint(const json_t *endpoint)
{
    return cli_format("%s %s (%s)", cli_text_of(endpoint, "role"), cli_text_of(endpoint, "guid"),
                      cli_text_of(endpoint, "program"));
}

char *cli_list_locators(const json_t *participant, bool with_groups)
{
    char *list = NULL;
    json_t *seen = json_object(), *locators, *locator;
    const char *traffic;
    size_t i;
    json_object_foreach(json_object_get(participant, "locators"), traffic, locators) {
        json_array_foreach(locators, i, locator) {
            const char *text = json_string_value(locator);
            bool is_group = !strncmp(text, "[ff", 3) ||
                            bora_ip_is_multicast((uint32_t)strtoul(text, NULL, 10) << 24);
            if ((with_groups || !is_group) && !json_object_get(seen, text))
                cli_append_item(&list, "%s", text);
            json_object_set_new(seen, text, json_true());
        }
    }
    json_decref(seen);
    return list ? list : cli_format("no address of this port's family");
}

static void append_policy(char **list, const char *name, const json_t *value)
{
    CLI_AUTO char *text = cli_need(json_dumps(value, JSON_ENCODE_ANY));
    if (json_is_real(value))
        cli_append_item(list, "%s %.9g ms", name, 1000 * json_real_value(value));
    else if (json_is_string(value) && !strstr(name, "_data"))
        cli_append_item(list, "%s %s", name, json_string_value(value));
    else
        cli_append_item(list, "%s %s", name, json_is_null(value) ? "infinite" : text);
}

char *cli_summarise_qos(const json_t *endpoint)
{
    static const char *const always[] = {"reliability", "durability", "representation", "history",
                                         "depth"};
    json_t *qos = json_object_get(endpoint, "qos"), *usual, *depth = json_object_get(qos, "depth");
    char *list = cli_format("%s, %s, %s", cli_text_of(qos, "reliability"),
                            cli_text_of(qos, "durability"), cli_text_of(qos, "representation"));
    if (json_is_integer(depth))
        cli_append_item(&list, "KEEP_LAST %lld", json_integer_value(depth));
    else if (*cli_text_of(qos, "history"))
        cli_append_item(&list, "KEEP_ALL");
    struct bora_endpoint_qos default_qos = bora_default_qos(true);
    json_auto_t *defaults = describe_qos(&default_qos);
    for (size_t i = 0; i < BORA_LENGTH(always); i++)
        json_object_del(defaults, always[i]);
    const char *name;
    json_object_foreach(defaults, name, usual) {
        if (!json_equal(usual, json_object_get(qos, name)))
            append_policy(&list, name, json_object_get(qos, name));
    }
    return list;
}
