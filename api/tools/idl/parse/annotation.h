/* Annotations. What one means depends on the declaration that follows it, so the parser first
 * collects them, and then takes each one that applies. Those that have no bearing on the wire are
 * skipped. */
#pragma once

#include "api/tools/idl/parse/annotation_name.h"
#include "api/tools/idl/parse/cursor.h"

struct bora_annotations {
    struct bora_cursor context;
    const struct bora_token *names[BORA_AT_COUNT]; /* those that have not been taken */
    const struct bora_token *other_representation; /* OpenDDS gives each in an annotation */
};

struct bora_annotations bora_parse_annotations(struct bora_cursor *cursor);
/* Adds any that come next. */
void bora_parse_more_annotations(struct bora_cursor *cursor, struct bora_annotations *annotations);

/* Those before a declaration, and those in comments up to just after the mark that ends it. */
struct bora_annotations bora_parse_all_annotations(struct bora_cursor *cursor, const char *end);

/* Passes the declaration of an annotation, if one is next. */
bool bora_parse_annotation_declaration(struct bora_cursor *cursor);

/* Takes an annotation, if it is there. `argument` is then at its value, to be followed by
 * bora_expect(argument, ")"); or, unless `needs_value`, its `at` may be NULL. */
bool bora_take_annotation(struct bora_annotations *annotations, enum bora_annotation which,
                          bool needs_value, struct bora_cursor *argument);

/* Whether it is there, and not with the value FALSE. */
bool bora_take_flag(struct bora_annotations *annotations, enum bora_annotation which);

/* Leaves `value` alone if it is not there. */
bool bora_take_integer(struct bora_annotations *annotations, enum bora_annotation which,
                       int64_t least, int64_t most, int64_t *value);

enum bora_extensibility bora_take_extensibility(struct bora_annotations *annotations,
                                                enum bora_extensibility otherwise);

/* Whether member ids are hashes of names. */
bool bora_take_autoid(struct bora_annotations *annotations, bool otherwise);

/* Whether a type is never that of a topic, by @nested, @topic or @top_level. */
bool bora_take_nested(struct bora_annotations *annotations, bool otherwise);

/* The traits that @data_representation asks for. */
unsigned bora_take_representation(struct bora_annotations *annotations);

/* Fails if any is left, since ignoring it could change the wire unnoticed. The second is for what
 * holds data, where an annotation of members is valid: it leaves the definition out instead. */
void bora_finish_annotations(struct bora_annotations *annotations, const char *what);
void bora_finish_data_annotations(struct bora_annotations *annotations, const char *what);
