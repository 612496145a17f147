/* What the back ends share while they generate one file: their state, the table that says how a
 * language keeps values, and pieces of text. Everything runs under bora_model_try(), and strings
 * belong to the model. A `value` is an expression for an object, such as "sample->points[i]". */
#pragma once

#include "api/tools/idl/backend/code.h"
#include "api/tools/idl/parse/symbols.h"

/* Both belong to the model. */
struct bora_gen_output {
    const char *header;
    const char *source;
};

/* The static functions that a type can have. Each is written only if something calls it. */
enum bora_gen_job {
    BORA_GEN_PUT,   /* measures or encodes */
    BORA_GEN_SCAN,  /* validates a payload, and finds its members */
    BORA_GEN_GET,   /* decodes */
    BORA_GEN_SWAP,  /* changes a plain struct's byte order */
    BORA_GEN_RESET, /* gives a sample its default value */
    BORA_GEN_FREE,
    BORA_GEN_KEY,      /* adds to a key hash from a sample */
    BORA_GEN_HASH,     /* and from a payload */
    BORA_GEN_VALID,    /* says whether a number is an enumerator */
    BORA_GEN_PUT_KEY,  /* writes a key payload from a sample */
    BORA_GEN_COPY_KEY, /* and from another payload */
    BORA_GEN_GET_KEY,
};

struct bora_gen_function {
    enum bora_gen_job job;
    const struct bora_model_type *type;
    const char *name;
    struct bora_gen_function *next;
};

struct bora_generator {
    struct bora_model *model;
    const struct bora_model_file *file;
    struct bora_code *code; /* being written */
    unsigned locals;        /* numbered so far in this function */
    bool parameters;        /* the code being written is for XCDR1's member headers */
    const struct bora_language *language;
    void *names;                 /* whatever the language needs to give names */
    struct bora_table written;   /* static functions and typedefs, which a file needs only once */
    struct bora_table described; /* the address of each topic type's description */
    struct bora_table informed;  /* the address of each topic type's information */
    struct bora_gen_function *functions, **next_function;
};

typedef void bora_gen_type_writer(struct bora_generator *g, const struct bora_model_type *type);
typedef void bora_gen_member_writer(struct bora_generator *g, const struct bora_model_type *owner,
                                    const struct bora_member *member);
/* Gives an expression for a member of the variable `sample`. */
typedef const char *bora_gen_member_text(struct bora_generator *g,
                                         const struct bora_model_type *owner,
                                         const struct bora_member *member);

/* All that the serialiser knows of a language. A function may be NULL where its comment says "if
 * needed". */
struct bora_language {
    const char *header_extension;
    const char *discriminator; /* of the union `sample` */
    const char *enum_cast;     /* makes an enumerator a number */
    const char *constant;      /* starts the definition of a constant that only the source uses */
    const char *descriptor;    /* starts that of a descriptor */
    bool buffer_may_be_null;   /* though its sequence has a length */

    const char *(*type_name)(struct bora_generator *g, const struct bora_model_type *type);
    /* The name of a type that is only read, if needed. */
    const char *(*read_only_name)(struct bora_generator *g, const struct bora_model_type *type);
    /* These two name what is generated for a type. */
    const char *(*derive)(struct bora_generator *g, const struct bora_model_type *type,
                          const char *suffix);
    const char *(*function_name)(struct bora_generator *g, const struct bora_model_type *type,
                                 const char *verb);
    /* Whether a local variable cannot have this name, if needed. */
    bool (*is_taken)(struct bora_generator *g, const char *name);
    const char *(*enumerator)(struct bora_generator *g, const struct bora_model_type *type,
                              const struct bora_literal *literal);
    const char *(*declare)(struct bora_generator *g, const struct bora_model_type *type,
                           const char *name);

    bora_gen_member_text *path; /* from the start of its struct, as offsetof() takes it */
    bora_gen_member_text *value;
    bora_gen_member_text *pointer; /* gives NULL for a member that always has a value */
    const char *(*length)(struct bora_generator *g, const char *sequence);
    /* What <bora/cdr.h> takes for a collection's elements; NULL if they do not lie together. */
    const char *(*buffer)(struct bora_generator *g, const struct bora_model_type *type,
                          const char *value);
    /* Opens a loop over a sequence, and gives the element. */
    const char *(*loop)(struct bora_generator *g, const char *sequence, const char *length);
    /* Refuses what a part of a key can hold in memory but not on the wire, if needed. */
    void (*check_key)(struct bora_generator *g, const struct bora_model_type *type,
                      const char *value);

    /* Reads a sequence's length, which it gives, and makes room. It may replace `*value` with what
     * takes the elements. */
    const char *(*open_sequence)(struct bora_generator *g, const struct bora_model_type *type,
                                 const char **value);
    /* Gives the union `sample` a discriminator. With `keep`, it may keep its member's storage. */
    void (*select)(struct bora_generator *g, const struct bora_model_type *type,
                   const char *discriminator, bool keep);
    bora_gen_member_writer *allocate_member; /* gives it a value, if it can lack one */
    bora_gen_member_writer *remove_member;   /* makes an optional one absent */
    bora_gen_member_writer *assign_defaults; /* of one that has @default */
    /* Assigns to a scalar or a string. */
    void (*assign)(struct bora_generator *g, const struct bora_model_type *type, const char *value,
                   struct bora_value to);
    /* Gives a value its default, if that takes one step, as it must for a sequence or bitset. */
    bool (*clear)(struct bora_generator *g, const struct bora_model_type *type, const char *value);
    bora_gen_type_writer *zero_padding; /* of the struct `sample`, if needed */
    bora_gen_type_writer *free;         /* the body of BORA_GEN_FREE, if needed */
    /* Wraps a statement of an entry point that may allocate, if needed. */
    const char *(*guard)(struct bora_generator *g, const char *statement);
};

#define bora_gen_format(g, ...) bora_model_format((g)->model, __VA_ARGS__)
#define bora_gen_line(g, ...) bora_code_line((g)->code, __VA_ARGS__)
#define bora_gen_blank(g) bora_gen_line(g, "%s", "")
/* A call that makes the function return false if it fails. */
#define bora_gen_try(g, format, ...) bora_gen_line(g, "BORA_TRY(" format ");", ##__VA_ARGS__)

/* text.c */

/* Writes lines in which $ stands for a type's name, and $_suffix for the name derived from it. */
void bora_gen_template(struct bora_generator *g, const struct bora_model_type *type,
                       const char *lines);
#define bora_gen_template_format(g, type, ...) \
    bora_gen_template(g, type, bora_gen_format(g, __VA_ARGS__))

/* A name for a local variable that no other in the function has. */
const char *bora_gen_local(struct bora_generator *g, const char *stem);

/* Opens a loop over a sequence's first `length` elements, or one for each dimension of an array.
 * Returns the element, and what bora_gen_close() needs. */
const char *bora_gen_loop(struct bora_generator *g, const struct bora_model_type *collection,
                          const char *value, const char *length, unsigned *braces);
/* The same over `count` indices of `array`, which may be NULL. */
const char *bora_gen_index_loop(struct bora_generator *g, const char *array, const char *count);
void bora_gen_close(struct bora_generator *g, unsigned braces);

/* Writes a switch on a union's discriminator, calling `branch` for each member. */
void bora_gen_switch(struct bora_generator *g, const struct bora_model_type *type,
                     const char *discriminator, bora_gen_member_writer *branch);

/* Bracket the body of a function that may recurse. `cursor` is its reader or writer. */
void bora_gen_descend(struct bora_generator *g, const struct bora_model_type *type,
                      const char *cursor);
void bora_gen_ascend(struct bora_generator *g, const struct bora_model_type *type,
                     const char *cursor);

const char *bora_gen_literal(struct bora_generator *g, const struct bora_model_type *type,
                             struct bora_value value);
const char *bora_gen_bound(struct bora_generator *g, const struct bora_model_type *type);
/* A member of the struct `sample` itself, which may only point to its value. */
bora_gen_member_text bora_gen_field;
const char *bora_gen_address(struct bora_generator *g, const char *value);

/* Declares a bitset's bit-fields, with the names that `name_of` gives. */
void bora_gen_bit_fields(struct bora_generator *g, const struct bora_model_type *type,
                         const char *(*name_of)(struct bora_generator *g,
                                                const struct bora_model_type *type,
                                                const char *name));

/* functions.c */

/* The name of one of a type's static functions, which will then be written. */
const char *bora_gen_call(struct bora_generator *g, enum bora_gen_job job,
                          const struct bora_model_type *type);
/* These two write all that have been called, and the first all that those call too. */
void bora_gen_write_functions(struct bora_generator *g);
void bora_gen_write_prototypes(struct bora_generator *g);

/* descriptor.c */

/* Writes the tables that descriptors point to. */
void bora_gen_write_tables(struct bora_generator *g);
/* Writes a topic type's descriptor, $_type, and its entry points. */
bora_gen_type_writer bora_gen_write_descriptor;
/* Statements that start the reader `in` on `payload` and `size`, or return -EBADMSG. */
const char *bora_gen_begin_reading(struct bora_generator *g, const struct bora_model_type *type);

/* file.c */

/* Fails unless each file of the model can have a header of its own. */
void bora_gen_check_stems(struct bora_generator *g);
/* Makes `code` the text being written, and says in it where it comes from. */
void bora_gen_start_file(struct bora_generator *g, struct bora_code *code);
/* A header includes those of the files that its own file does, and a source includes its header. */
void bora_gen_include_others(struct bora_generator *g);
void bora_gen_include_header(struct bora_generator *g);
/* Calls `write` for each struct and union of the file. */
void bora_gen_each_aggregate(struct bora_generator *g, bora_gen_type_writer *write);
