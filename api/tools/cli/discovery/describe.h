/* Participants and endpoints as JSON, which docs/cli.md specifies, and that JSON as text for
 * people. Descriptions are made under control's lock, and printed after it. */
#pragma once

#include "api/tools/cli/base/output.h"
#include "engine/discovery/proxy_endpoint.h"

/* As the log has it. */
json_t *cli_describe_guid(const struct bora_rtps_guid *guid);

/* The names as announced, so none for the default partition. */
json_t *cli_describe_partitions(const struct bora_endpoint_qos *qos);

json_t *cli_describe_participant(const struct bora_proxy_participant *peer);
json_t *cli_describe_endpoint(const struct bora_proxy_endpoint *proxy);

/* These take descriptions, and give text for free(). */

/* Such as "writer 3fb:7c4126b1:a30578c:103 (controller[712] on robot at 192.0.2.1, Bora)". */
char *cli_name_endpoint(const json_t *endpoint);

/* Such as "192.0.2.1:7410, 192.0.2.1:7411": each address of a participant once. */
char *cli_list_locators(const json_t *participant, bool with_groups);

/* An endpoint's main policies, and any others that are not at their defaults. */
char *cli_summarise_qos(const json_t *endpoint);
