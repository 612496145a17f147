/* Turns a Cyclone DDS configuration into Bora's settings. Each setting is followed, or listed as
 * ignored, or refused. One that limits whom a program can reach, and one that is unknown, is never
 * ignored. docs/cxx.md has the table. Any thread. */
#pragma once

#include "api/cxx/cyclone/uri.h"

#include <bora/engine.h>
#include <limits.h>

struct bora_cyclone_config {
    uint32_t domain;
    /* For bora_engine_options' `default_settings`. It points into this struct. */
    const char *settings[2 * 8 + 1];
    /* The file that tracing asks for, which may be "stdout" or "stderr"; or empty. */
    char trace_file[PATH_MAX];
    bool appends_trace;
    char ignored[512]; /* the names of the settings that have no effect, or empty */
    struct bora_xml_error error;

    /* The text of `settings`. */
    char port[1024];
    char peers[4096];
    char domain_tag[BORA_MAX_DOMAIN_TAG + 1];
    char ttl[12], first_index[12], indices[12];
};

/* `domain` may be BORA_CYCLONE_ANY_DOMAIN. With an empty `text` this gives Cyclone DDS's defaults,
 * which use a network interface. It may look up peers' names. False, with `error` set, if the
 * configuration is malformed or cannot be followed. */
bool bora_cyclone_config_read(struct bora_cyclone_config *config, const char *text,
                              uint32_t domain);
