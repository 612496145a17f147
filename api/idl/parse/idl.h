/* The parts of the IDL parser (OMG IDL 4.2, the data type building blocks). */
#pragma once

#include "api/idl/parse/annotation.h"

struct bora_idl_parser {
    struct bora_cursor cursor;
    bool hash_ids; /* from the @autoid of an enclosing module */
};

/* idl.c */
void bora_parse_idl(struct bora_model *model, struct bora_source source);

/* idl_type.c. A type, which may be defined on the spot and then takes the annotations for it. */
struct bora_model_type *bora_parse_type(struct bora_idl_parser *parser,
                                        struct bora_annotations *annotations);
/* A name, and any dimensions, which make `*type` an array of what it was. */
const char *bora_parse_declarator(struct bora_idl_parser *parser, struct bora_model_type **type);

/* These start after the keyword. idl_aggregate.c reads structs and unions, or their forward
 * declarations; idl_enum.c reads enums and bitmasks. */
struct bora_model_type *bora_parse_aggregate(struct bora_idl_parser *parser, enum bora_kind kind,
                                             struct bora_annotations *annotations);
struct bora_model_type *bora_parse_enumeration(struct bora_idl_parser *parser, enum bora_kind kind,
                                               struct bora_annotations *annotations);
