/* Reads a Cyclone DDS configuration as CYCLONEDDS_URI gives it: files and pieces of XML, with
 * commas between. This knows its syntax, and config.c what the settings mean. Any thread. */
#pragma once

#include "api/cxx/xml/xml.h"

#include <stdint.h>

#define BORA_CYCLONE_ANY_DOMAIN UINT32_MAX

struct bora_cyclone_uri {
    /* Only sections for this domain, or for any, are read. BORA_CYCLONE_ANY_DOMAIN becomes the
     * first id that a section names. */
    uint32_t domain;
    /* Called for each attribute, and each element that holds no other. `path` starts below Domain,
     * as in "General/Interfaces/NetworkInterface/name", and `value` has its variables expanded.
     * Returns NULL, or why the setting is refused. */
    const char *(*visit)(void *context, const char *path, const char *value);
    void *context;
    struct bora_xml_error error;
};

/* A negative errno if a file cannot be read, the XML is malformed, or `visit` refuses a setting. */
int bora_cyclone_uri_read(struct bora_cyclone_uri *uri, const char *text);

/* Whether a path names `setting` or, if that ends with a slash, something in that section. Cyclone
 * DDS ignores case, and lets each name be abbreviated. */
bool bora_cyclone_path_is(const char *path, const char *setting, bool abbreviated);
