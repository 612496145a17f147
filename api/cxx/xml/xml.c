#include "api/cxx/xml/xml.h"

#include <ctype.h>
#include <errno.h>
#include <expat.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned long current_line(XML_Parser parser)
{
#if XML_MAJOR_VERSION > 2 || XML_MINOR_VERSION >= 9 /* which deprecates the other call */
    return XML_GetCurrentLineNumber64(parser);
#else
    return XML_GetCurrentLineNumber(parser);
#endif
}

/* One allocation, but for its text. Its strings follow `attributes`. */
struct node {
    struct bora_xml element;
    struct bora_xml **last_link; /* where its next child goes */
    char *text;
    size_t length, capacity;
    const char *attributes[];
};

struct builder {
    XML_Parser parser;
    const char *source;
    struct bora_xml *root;
    struct node *open;
    unsigned depth;
    int result;
    struct bora_xml_error *error;
};

int bora_xml_fail(struct bora_xml_error *error, const struct bora_xml *element, const char *format,
                  ...)
{
    char cause[sizeof error->text / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(error->text, sizeof error->text, "%.480s:%lu: %s", element->source, element->line,
             cause);
    for (char *c = error->text; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    return -EINVAL;
}

int bora_xml_out_of_memory(struct bora_xml_error *error)
{
    snprintf(error->text, sizeof error->text, "out of memory");
    return -ENOMEM;
}

static int fail_here(const struct builder *builder, const char *cause)
{
    struct bora_xml here = {.source = builder->source, .line = current_line(builder->parser)};
    return bora_xml_fail(builder->error, &here, "%s", cause);
}

/* Expat may call a few more handlers afterwards. */
static void stop(struct builder *builder, int result)
{
    builder->result = result;
    XML_StopParser(builder->parser, XML_FALSE);
}

static struct node *make_node(const char *name, const char **attributes)
{
    const char *colon = strchr(name, ':');
    name = colon ? colon + 1 : name;
    size_t count = 0, size = strlen(name) + 1;
    while (attributes[count])
        size += strlen(attributes[count++]) + 1;
    struct node *node = calloc(1, sizeof *node + (count + 1) * sizeof *attributes + size);
    if (!node)
        return NULL;
    char *strings = (char *)&node->attributes[count + 1];
    node->element = (struct bora_xml){.name = strings, .text = "", .attributes = node->attributes};
    node->last_link = &node->element.children;
    strings = stpcpy(strings, name) + 1;
    for (size_t i = 0; i < count; i++) {
        node->attributes[i] = strings;
        strings = stpcpy(strings, attributes[i]) + 1;
    }
    return node;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct builder *builder = context;
    if (builder->result < 0)
        return;
    if (++builder->depth > BORA_XML_MAX_DEPTH)
        return stop(builder, fail_here(builder, "elements nest too deeply"));
    struct node *node = make_node(name, attributes), *parent = builder->open;
    if (!node)
        return stop(builder, bora_xml_out_of_memory(builder->error));
    node->element.source = builder->source;
    node->element.line = current_line(builder->parser);
    node->element.parent = (struct bora_xml *)parent;
    *(parent ? parent->last_link : &builder->root) = &node->element;
    if (parent)
        parent->last_link = &node->element.next;
    builder->open = node;
}

static void on_text(void *context, const char *text, int length)
{
    struct builder *builder = context;
    struct node *node = builder->open;
    if (builder->result < 0)
        return;
    for (; node->length == 0 && length > 0 && isspace((unsigned char)*text); length--)
        text++;
    if (length == 0)
        return;
    if (node->length + length >= node->capacity) {
        node->capacity = 2 * (node->length + length);
        char *larger = realloc(node->text, node->capacity);
        if (!larger)
            return stop(builder, bora_xml_out_of_memory(builder->error));
        node->text = larger;
    }
    memcpy(node->text + node->length, text, length);
    node->length += length;
}

static void on_end(void *context, const char *name)
{
    (void)name;
    struct builder *builder = context;
    struct node *node = builder->open;
    if (builder->result < 0)
        return;
    if (node->text) {
        while (isspace((unsigned char)node->text[node->length - 1]))
            node->length--;
        node->text[node->length] = '\0';
        node->element.text = node->text;
    }
    builder->open = (struct node *)node->element.parent;
    builder->depth--;
}

/* Leaving the entity out, as expat would, could silently drop a setting. */
static int on_external_entity(XML_Parser parser, const char *context, const char *base,
                              const char *system_id, const char *public_id)
{
    (void)context, (void)base, (void)system_id, (void)public_id;
    struct builder *builder = XML_GetUserData(parser);
    builder->result = fail_here(builder, "an entity from another file is not supported");
    return XML_STATUS_ERROR;
}

int bora_xml_parse(const char *source, const char *text, size_t size, struct bora_xml **root,
                   struct bora_xml_error *error)
{
    struct builder builder = {XML_ParserCreate(NULL), source, .error = error};
    if (!builder.parser)
        return bora_xml_out_of_memory(error);
    XML_SetUserData(builder.parser, &builder);
    XML_SetElementHandler(builder.parser, on_start, on_end);
    XML_SetCharacterDataHandler(builder.parser, on_text);
    XML_SetExternalEntityRefHandler(builder.parser, on_external_entity);
    if (size > BORA_XML_MAX_SIZE)
        builder.result = fail_here(&builder, "the document is larger than 16 MiB");
    else if (!XML_Parse(builder.parser, text, (int)size, XML_TRUE) && builder.result == 0)
        builder.result = fail_here(&builder, XML_ErrorString(XML_GetErrorCode(builder.parser)));
    XML_ParserFree(builder.parser);
    if (builder.result < 0)
        bora_xml_free(builder.root);
    else
        *root = builder.root;
    return builder.result;
}

int bora_xml_read(const char *path, struct bora_xml **root, struct bora_xml_error *error)
{
    /* Only the pages that the file fills are ever touched. */
    char *text = malloc(BORA_XML_MAX_SIZE + 1);
    if (!text)
        return bora_xml_out_of_memory(error);
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, BORA_XML_MAX_SIZE + 1, file) : 0;
    int result = -errno;
    if (file && !ferror(file))
        result = bora_xml_parse(path, text, size, root, error);
    else
        snprintf(error->text, sizeof error->text, "cannot read %.900s: %m", path);
    if (file)
        fclose(file);
    free(text);
    return result;
}

void bora_xml_free(struct bora_xml *root)
{
    for (struct bora_xml *next; root; root = next) {
        next = root->next;
        bora_xml_free(root->children);
        free(((struct node *)root)->text);
        free(root);
    }
}

bool bora_xml_is(const struct bora_xml *element, const char *name)
{
    return strcmp(element->name, name) == 0;
}

const char *bora_xml_attribute(const struct bora_xml *element, const char *name)
{
    for (const char **pair = element->attributes; *pair; pair += 2)
        if (strcmp(pair[0], name) == 0)
            return pair[1];
    return NULL;
}
