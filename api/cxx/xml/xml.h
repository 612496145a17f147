/* An XML document as a tree. Names lose their namespace prefixes, and text loses the white space
 * around it. One thread reads a document in; any number may then look at it. A failure is a
 * negative errno, with its cause in `error`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define BORA_XML_MAX_SIZE (16 << 20)
#define BORA_XML_MAX_DEPTH 64

struct bora_xml_error {
    char text[1024];
};

struct bora_xml {
    const char *name;
    const char *text;        /* never NULL */
    const char **attributes; /* names and values in turn, and then NULL */
    const char *source;      /* the document's name, for messages */
    unsigned long line;
    struct bora_xml *parent, *children, *next;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare
#define BORA_XML_EACH(child, element) \
    for (const struct bora_xml *child = (element)->children; child; child = child->next)
// NOLINTEND(bugprone-macro-parentheses)

/* Each sets `root`, which the caller frees. `source` and `path` must outlive it. */
int bora_xml_parse(const char *source, const char *text, size_t size, struct bora_xml **root,
                   struct bora_xml_error *error);
int bora_xml_read(const char *path, struct bora_xml **root, struct bora_xml_error *error);

void bora_xml_free(struct bora_xml *root);

bool bora_xml_is(const struct bora_xml *element, const char *name);

/* NULL if it has none of that name. */
const char *bora_xml_attribute(const struct bora_xml *element, const char *name);

/* Returns -EINVAL, with "SOURCE:LINE: " before the message. */
int bora_xml_fail(struct bora_xml_error *error, const struct bora_xml *element, const char *format,
                  ...) __attribute__((format(printf, 3, 4)));

/* Returns -ENOMEM. */
int bora_xml_out_of_memory(struct bora_xml_error *error);
