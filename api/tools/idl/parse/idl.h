/* The parts of the IDL parser (OMG IDL 4.2, the data type building blocks). */
#pragma once

#include "api/tools/idl/parse/annotation.h"

/* What idl_pragma.c keeps for a file and all that it includes. */
struct bora_key_pragmas {
    struct bora_key_pragma *waiting;
    struct bora_table waiting_by_name;
    struct bora_key_array *arrays;
    struct bora_table arrays_by_path;
    struct bora_table derived; /* a struct that derives from each base */
};

struct bora_idl_parser {
    struct bora_cursor cursor;
    struct bora_key_pragmas *pragmas;
    unsigned maps; /* that the type being read is inside */
    bool hash_ids; /* from the @autoid of an enclosing module */
    bool nested;   /* and from its @default_nested */
};

/* idl.c */
void bora_parse_idl(struct bora_model *model, struct bora_matched_writer source);
/* Reads a definition among the operations of an interface or valuetype, if one is next. */
bool bora_parse_inner_definition(struct bora_idl_parser *parser);

/* idl_pragma.c. The first reads a pragma, if one is next. The second is for a type that has just
 * been defined, and the third for the end of the file. */
bool bora_parse_key_pragma(struct bora_idl_parser *parser);
void bora_apply_key_pragmas(struct bora_idl_parser *parser, const struct bora_model_type *type);
void bora_finish_key_pragmas(struct bora_idl_parser *parser);

/* idl_interface.c. Reads a definition that is not data, up to its ';', if one is next. */
bool bora_parse_interface(struct bora_idl_parser *parser);
/* Whether a valuetype is next that can be taken for a struct, as RTI Connext takes it. */
bool bora_starts_struct_value(const struct bora_cursor *cursor);

/* idl_type.c. A type, which may be defined on the spot and then takes the annotations for it. */
struct bora_model_type *bora_parse_type(struct bora_idl_parser *parser,
                                        struct bora_annotations *annotations);
/* A name, and any dimensions, which make `*type` an array of what it was. */
const char *bora_parse_declarator(struct bora_idl_parser *parser, struct bora_model_type **type);

/* These start after the keyword. idl_aggregate.c reads structs and unions, or their forward
 * declarations, and valuetypes; idl_enum.c reads enums and bitmasks. */
struct bora_model_type *bora_parse_aggregate(struct bora_idl_parser *parser, enum bora_kind kind,
                                             struct bora_annotations *annotations);
struct bora_model_type *bora_parse_enumeration(struct bora_idl_parser *parser, enum bora_kind kind,
                                               struct bora_annotations *annotations);
/* idl_bitset.c, likewise. */
struct bora_model_type *bora_parse_bitset(struct bora_idl_parser *parser,
                                          struct bora_annotations *annotations);
