#include "api/cxx/cyclone/uri.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define SPACES " \t\r\n"
#define FILE_SCHEME "file://"
#define VALUE_SIZE 4096
#define PATH_SIZE 256
#define TOO_LONG "a value is over 4095 bytes long"

static bool starts(const char *name, size_t length, const char *whole)
{
    return length && !strncasecmp(name, whole, length);
}

bool bora_cyclone_path_is(const char *path, const char *setting, bool abbreviated)
{
    for (;;) {
        size_t length = strcspn(path, "/"), whole = strcspn(setting, "/");
        if (!starts(path, length, setting) || (!abbreviated && length != whole))
            return false;
        path += length, setting += whole;
        if (!*path || !*setting || !setting[1])
            return *setting ? !setting[1] : !*path;
        path++, setting++;
    }
}

static const char *variable(const char *name, uint32_t domain, char number[16])
{
    const char *value = getenv(name);
    if (value)
        return value;
    if (!strcmp(name, "CYCLONEDDS_PID"))
        snprintf(number, 16, "%d", (int)getpid());
    else if (!strcmp(name, "CYCLONEDDS_DOMAIN_ID"))
        snprintf(number, 16, "%u", domain == BORA_CYCLONE_ANY_DOMAIN ? 0 : domain);
    else
        *number = '\0';
    return number;
}

/* Replaces each ${NAME}, ${NAME:-DEFAULT}, ${NAME:+OTHER} and ${NAME:?MESSAGE}. Going from the
 * right does inner ones first, and never expands what a variable held. Returns NULL or a cause. */
static const char *expand(const char *given, uint32_t domain, char text[VALUE_SIZE])
{
    if (snprintf(text, VALUE_SIZE, "%s", given) >= VALUE_SIZE)
        return TOO_LONG;
    for (size_t at = strlen(text); at-- > 0;) {
        if (text[at] != '$' || text[at + 1] != '{')
            continue;
        char *name = text + at + 2, *end = strchr(name, '}'), number[16], rest[VALUE_SIZE];
        if (!end)
            return "a ${ lacks its }";
        *end = '\0';
        char *colon = strchr(name, ':'), operation = '\0';
        if (colon)
            operation = colon[1], *colon = '\0';
        const char *value = variable(name, domain, number);
        if (colon && (!operation || !strchr("-+?", operation)))
            return "a variable's colon must be followed by -, + or ?";
        if (operation == '?' && !*value)
            return "the variable is not set";
        if (colon && operation == (*value ? '+' : '-'))
            value = colon + 2;
        size_t length = (size_t)snprintf(rest, sizeof rest, "%s%s", value, end + 1);
        if (at + length >= VALUE_SIZE)
            return TOO_LONG;
        memcpy(text + at, rest, length + 1);
    }
    return NULL;
}

static int visit(struct bora_cyclone_uri *uri, const struct bora_xml *element, const char *path,
                 const char *given)
{
    char value[VALUE_SIZE];
    const char *refusal = expand(given, uri->domain, value);
    if (refusal || (refusal = uri->visit(uri->context, path, value)))
        return bora_xml_fail(&uri->error, element, "%s is '%.100s': %s", path, given, refusal);
    return 0;
}

/* A Domain element's id is an attribute, or in old files an element. NULL if it has neither. */
static const char *id_of(const struct bora_xml *domain)
{
    for (const char **pair = domain->attributes; *pair; pair += 2)
        if (!strcasecmp(pair[0], "Id"))
            return pair[1];
    BORA_XML_EACH(child, domain) {
        if (!strcasecmp(child->name, "Id"))
            return child->text;
    }
    return NULL;
}

/* 1 if a Domain element applies, 0 if it is for another domain, or a negative errno. */
static int applies(struct bora_cyclone_uri *uri, const struct bora_xml *domain)
{
    char id[VALUE_SIZE] = "any", *end;
    const char *given = id_of(domain), *refusal = given ? expand(given, uri->domain, id) : NULL;
    unsigned long number = strtoul(id, &end, 10);
    if (!refusal && !strcasecmp(id, "any"))
        return 1;
    if (refusal || !isdigit((unsigned char)*id) || *end || number >= BORA_CYCLONE_ANY_DOMAIN)
        return bora_xml_fail(&uri->error, domain, "a domain's id is '%.100s': %s", given,
                             refusal ? refusal : "use a number, or any");
    if (uri->domain == BORA_CYCLONE_ANY_DOMAIN)
        uri->domain = (uint32_t)number;
    return uri->domain == number;
}

/* CycloneDDS and Domain may be left out, and are no part of a path. */
static int walk(struct bora_cyclone_uri *uri, const struct bora_xml *element, const char *above)
{
    char path[PATH_SIZE] = "", attribute[2 * PATH_SIZE];
    size_t length = strlen(element->name);
    bool on_top = !*above && length > 1;
    int result = 0;
    if (on_top && starts(element->name, length, "Domain")) {
        if ((result = applies(uri, element)) <= 0)
            return result;
    } else if (on_top && !strcasecmp(element->name, "Id")) {
        return 0;
    } else if (!on_top || !starts(element->name, length, "CycloneDDS")) {
        snprintf(path, sizeof path, "%s%s%s", above, *above ? "/" : "", element->name);
        for (const char **pair = element->attributes; *pair && result == 0; pair += 2) {
            snprintf(attribute, sizeof attribute, "%s/%s", path, pair[0]);
            result = visit(uri, element, attribute, pair[1]);
        }
    }
    if (result >= 0 && (*element->text || (*path && !element->children && !*element->attributes)))
        result = visit(uri, element, *path ? path : element->name, element->text);
    BORA_XML_EACH(child, element) {
        result = result < 0 ? result : walk(uri, child, path);
    }
    return result;
}

static int read_file(struct bora_cyclone_uri *uri, const char *name, size_t length)
{
    char path[PATH_MAX];
    size_t scheme = strncmp(name, FILE_SCHEME, strlen(FILE_SCHEME)) ? 0 : strlen(FILE_SCHEME);
    while (length > scheme && strchr(SPACES, name[length - 1]))
        length--;
    snprintf(path, sizeof path, "%.*s", (int)(length - scheme), name + scheme);
    struct bora_xml *root = NULL;
    int result = bora_xml_read(path, &root, &uri->error);
    result = result < 0 ? result : walk(uri, root, "");
    bora_xml_free(root);
    return result;
}

/* A piece of XML may have several elements side by side, so it is given a root. */
static int read_xml(struct bora_cyclone_uri *uri, const char *text, size_t length)
{
    const char *end = text + length, *declared = strncmp(text, "<?", 2) ? NULL : strstr(text, "?>");
    text = declared && declared < end ? declared + 2 : text;
    char *document;
    int size = asprintf(&document, "<CycloneDDS>%.*s</CycloneDDS>", (int)(end - text), text);
    if (size < 0)
        return bora_xml_out_of_memory(&uri->error);
    struct bora_xml *root = NULL;
    int result =
        bora_xml_parse("the Cyclone DDS configuration", document, (size_t)size, &root, &uri->error);
    result = result < 0 ? result : walk(uri, root, "");
    bora_xml_free(root);
    free(document);
    return result;
}

/* It ends at the first comma that follows a tag. */
static size_t length_of_xml(const char *text)
{
    const char *end = text;
    while (*end && (*end++ != '>' || end[strspn(end, SPACES)] != ',')) {
    }
    return (size_t)(end - text);
}

int bora_cyclone_uri_read(struct bora_cyclone_uri *uri, const char *text)
{
    int result = 0;
    for (size_t length; result >= 0 && *(text += strspn(text, "," SPACES)); text += length) {
        length = *text == '<' ? length_of_xml(text) : strcspn(text, ",");
        result = *text == '<' ? read_xml(uri, text, length) : read_file(uri, text, length);
    }
    return result < 0 ? result : 0;
}
