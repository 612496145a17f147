#include "api/cxx/src/cyclone_config.hpp"

#include "api/cxx/src/error.hpp"

#include <bora/cxx/cyclone.hpp>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

extern "C" {
#include "api/cxx/cyclone/config.h"
}

namespace bora::cxx
{
namespace
{

std::atomic<bool> follows_environment;

/* Of the engine that is open. Never destroyed, since participants can be made while exiting. */
struct Opened {
    std::vector<uint32_t> domains; /* in the order of their first participants */
    std::vector<std::string> settings;
    std::string ignored;
};

Opened &opened()
{
    static auto *const state = new Opened;
    return *state;
}

void trace(bora_log_level level, const char *line, void *context)
{
    auto *file = static_cast<FILE *>(context);
    if (level == BORA_LOG_WARNING)
        warn("%s", line);
    if (level != BORA_LOG_WARNING || file != stderr)
        fprintf(file, "bora: %s%s\n", level == BORA_LOG_WARNING ? "warning: " : "", line);
    fflush(file);
}

/* The file stays open, since an engine may still be closing in the background. */
FILE *open_trace(const bora_cyclone_config &config)
{
    static auto *const files =
        new std::vector<std::pair<std::string, FILE *>>{{"stdout", stdout}, {"stderr", stderr}};
    for (const auto &[name, file] : *files)
        if (name == config.trace_file)
            return file;
    FILE *file = fopen(config.trace_file, config.appends_trace ? "ae" : "we");
    if (!file)
        throw dds::core::Error(std::string("cannot open the trace file ") + config.trace_file +
                               ": " + strerror(errno));
    files->emplace_back(config.trace_file, file);
    return file;
}

/* All that decides whom the engine reaches. */
std::vector<std::string> network_settings(const bora_cyclone_config &config)
{
    std::vector<std::string> settings;
    for (const char *const *pair = config.settings; *pair; pair += 2)
        if (strcmp(pair[0], "log") != 0)
            settings.emplace_back(pair[1]);
    return settings;
}

void follow(const char *text, bool engine_is_open, Settings &settings)
{
    auto config = std::make_shared<bora_cyclone_config>();
    if (!bora_cyclone_config_read(config.get(), text, settings.domain))
        throw dds::core::Error(config->error.text);
    settings.domain = config->domain;
    if (engine_is_open && *text && opened().settings != network_settings(*config))
        throw dds::core::PreconditionNotMetError(
            "the configuration of domain " + std::to_string(config->domain) +
            " has other network settings than this process's first participant, and all of a "
            "process's participants share them in Bora");
    if (*config->ignored && opened().ignored != config->ignored)
        warn("these Cyclone DDS settings have no effect on Bora: %s", config->ignored);
    opened().ignored = config->ignored;
    if (engine_is_open)
        return;
    opened().settings = network_settings(*config);
    settings.options.default_settings = config->settings;
    if (*config->trace_file) {
        settings.options.on_log = trace;
        settings.options.log_context = open_trace(*config);
    }
    settings.storage = config;
}

/* A privileged program may not trust its environment, which can name a file to write. Going on
 * without the configuration would lift its restrictions. */
const char *environment_config()
{
    const char *trusted = secure_getenv("CYCLONEDDS_URI"), *given = getenv("CYCLONEDDS_URI");
    if (!trusted && given && *given)
        throw dds::core::Error(
            "a program that is setuid or has file capabilities cannot trust CYCLONEDDS_URI: give "
            "it ambient capabilities instead, or give the participant its configuration");
    return trusted ? trusted : "";
}

} // namespace

bool replaces_cyclone()
{
    return follows_environment;
}

bool follow_cyclone_configuration() noexcept
{
    return follows_environment = true;
}

/* As in Cyclone DDS, a domain keeps the configuration of its first participant. */
Settings read_cyclone_config(uint32_t domain, const std::string &config, bool engine_is_open)
{
    std::vector<uint32_t> &domains = opened().domains;
    if (!engine_is_open) {
        domains.clear();
        opened().settings.clear();
    }
    Settings settings;
    settings.domain = domain == DDS_DOMAIN_DEFAULT && !domains.empty() ? domains.front() : domain;
    bool is_new = std::find(domains.begin(), domains.end(), settings.domain) == domains.end();
    if (!config.empty())
        follow(config.c_str(), engine_is_open, settings);
    else if (is_new && follows_environment)
        follow(environment_config(), engine_is_open, settings);
    else if (settings.domain == DDS_DOMAIN_DEFAULT)
        settings.domain = 0;
    if (is_new)
        domains.push_back(settings.domain);
    return settings;
}

} // namespace bora::cxx
