/* The QoS that bora pub offers: what its options say, and otherwise what the readers ask for. */
#pragma once

#include "api/tools/cli/base/command.h"
#include "engine/wire/qos.h"

#include <bora/qos.h>

/* Each list of choices is in the order of its enum in bora/qos.h, less any default. */
// clang-format off
#define CLI_OFFER_OPTIONS \
    {"latch", CLI_FLAG, NULL, "keep the samples for readers that come later: write at once, and stay until interrupted"}, \
    {"durability", CLI_TEXT, "KIND", "volatile; transient-local, which is --latch; or transient or persistent, for a durability service to keep", CLI_CHOICES("volatile", "transient-local", "transient", "persistent")}, \
    {"depth", CLI_INTEGER, "N", "how many samples of each instance to keep for those readers (default: 1)", 1, BORA_MAX_DEPTH}, \
    {"reliability", CLI_TEXT, "KIND", "best-effort or reliable (default: reliable)", CLI_CHOICES("best-effort", "reliable")}, \
    {"deadline", CLI_REAL, "SECONDS", "the deadline to offer", 1e-4, 1e6}, \
    {"lifespan", CLI_REAL, "SECONDS", "how long a sample stays valid (default: for ever)", 1e-6, 1e6}, \
    {"liveliness", CLI_TEXT, "KIND", "automatic, manual-by-participant or manual-by-topic", CLI_CHOICES("automatic", "manual-by-participant", "manual-by-topic")}, \
    {"lease", CLI_REAL, "SECONDS", "the liveliness lease to offer", 1e-3, 1e6}, \
    {"ownership", CLI_TEXT, "KIND", "shared or exclusive", CLI_CHOICES("shared", "exclusive")}, \
    {"strength", CLI_INTEGER, "N", "under exclusive ownership (default: 0)", 0, INT32_MAX}, \
    {"by-source-timestamp", CLI_FLAG, NULL, "offer that destination order"}, \
    {"coherent", CLI_FLAG, NULL, "offer coherent access, with topic scope"}, \
    {"ordered", CLI_FLAG, NULL, "offer ordered access, with topic scope"}, \
    {"representation", CLI_TEXT, "KIND", "xcdr1 or xcdr2", CLI_CHOICES("xcdr1", "xcdr2")}
// clang-format on

/* 0, or an exit status after a message about options that contradict each other. */
int cli_check_offer(const struct cli_arguments *arguments);

/* Whether the options ask to keep samples for readers that come later. */
bool cli_latches(const struct cli_arguments *arguments);

/* Raises `offer`, which starts zeroed, to meet one reader's request too. */
void cli_raise_offer(bora_qos *offer, const struct bora_endpoint_qos *request);

/* Then sets each policy that an option gives, but for the representation. */
void cli_override_offer(bora_qos *offer, const struct cli_arguments *arguments);

/* Compares the policies that readers can raise. */
bool cli_is_same_offer(const bora_qos *a, const bora_qos *b);
