#include "api/types/xtypes/print.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/types/model/build.h"

struct entry {
    const struct bora_model_type *type;
    const char *name; /* with its scope; NULL if it is printed where it is used */
    bool declared;
};

struct printer {
    FILE *out;
    struct bora_model *scratch; /* NULL when printing part of a message, and not a file */
    const struct bora_model_type *root;
    struct bora_table by_type;
    struct entry **entries;
    size_t count;
    const char *scope; /* the modules that are open, each followed by "::" */
    size_t scope_length;
    int depth;
};

const char *bora_extensibility_name(enum bora_extensibility extensibility)
{
    return (const char *[]){"final", "appendable", "mutable"}[extensibility];
}

static bool is_keyword(const char *word, size_t length)
{
    static const char keywords[] =
        "abstract alias any attribute bitfield bitmask bitset boolean case char component "
        "connector const consumes context custom default double emits enum eventtype exception "
        "factory false finder fixed float getraises getter home import in inout int16 int32 int64 "
        "int8 interface local long manages map mirrorport module multiple native object octet "
        "oneway out port porttype primarykey private provides public publishes raises readonly "
        "sequence setraises setter short string struct supports switch true truncatable typedef "
        "typeid typename typeprefix uint16 uint32 uint64 uint8 union unsigned uses valuebase "
        "valuetype void wchar wstring ";
    for (const char *at = keywords; *at; at = strchr(at, ' ') + 1) {
        if (strncasecmp(at, word, length) == 0 && at[length] == ' ')
            return true;
    }
    return false;
}

static void print_word(const struct printer *p, const char *word, size_t length)
{
    fprintf(p->out, "%s%.*s", p->scratch && is_keyword(word, length) ? "_" : "", (int)length, word);
}

static void print_name(const struct printer *p, const char *name)
{
    for (const char *colon; (colon = strchr(name, ':')); name = colon + 2) {
        print_word(p, name, (size_t)(colon - name));
        fputs("::", p->out);
    }
    print_word(p, name, strlen(name));
}

static struct entry *entry_of(struct printer *p, const struct bora_model_type *type)
{
    return *bora_table_slot_at(p->scratch, &p->by_type, type);
}

static void print_dimensions(const struct printer *p, const struct bora_model_type *type)
{
    for (; type->element && type->kind == BORA_KIND_ARRAY; type = type->element) {
        for (size_t i = 0; i < type->dimension_count; i++)
            fprintf(p->out, "[%" PRIu32 "]", type->dimensions[i]);
    }
}

static const struct bora_model_type *without_dimensions(const struct bora_model_type *type)
{
    while (type->element && type->kind == BORA_KIND_ARRAY)
        type = type->element;
    return type;
}

static const char *const kind_names[] = {"boolean",
                                         "octet",
                                         "char",
                                         "wchar",
                                         "int8",
                                         "uint8",
                                         "short",
                                         "unsigned short",
                                         "long",
                                         "unsigned long",
                                         "long long",
                                         "unsigned long long",
                                         "float",
                                         "double",
                                         "string",
                                         "wstring",
                                         [BORA_KIND_FLOAT128] = "long double"};

static void print_type(struct printer *p, const struct bora_model_type *type)
{
    if (type->unsupported) {
        fprintf(p->out, p->scratch ? "/* %s */" : "%s", type->unsupported);
    } else if (p->scratch && entry_of(p, type)->name) {
        fputs("::", p->out);
        print_name(p, entry_of(p, type)->name);
    } else if (type->name) {
        fputs(type->wire_name, p->out);
    } else if (type->kind == BORA_KIND_ARRAY) {
        print_type(p, without_dimensions(type));
        print_dimensions(p, type);
    } else if (type->kind == BORA_KIND_SEQUENCE) {
        bool is_map = bora_is_map(type);
        const struct bora_model_type *element = is_map ? bora_map_value(type) : type->element;
        fputs(is_map ? "map<" : "sequence<", p->out);
        if (is_map) {
            print_type(p, bora_map_key(type));
            fputs(", ", p->out);
        }
        print_type(p, element);
        if (type->bound)
            fprintf(p->out, ", %" PRIu32, type->bound);
        else if (!element->name && (element->element || element->bound))
            fputc(' ', p->out); /* not ">>" */
        fputc('>', p->out);
    } else {
        fputs(kind_names[type->kind], p->out);
        if (type->bound)
            fprintf(p->out, "<%" PRIu32 ">", type->bound);
    }
}

static void print_declarator(struct printer *p, const struct bora_model_type *type,
                             const char *name)
{
    print_type(p, without_dimensions(type));
    fputc(' ', p->out);
    print_name(p, name);
    print_dimensions(p, type);
}

static void print_member(struct printer *p, const struct bora_member *member)
{
    fprintf(p->out, "%s%s%s%s", member->key ? "@key " : "", member->optional ? "@optional " : "",
            member->external ? "@external " : "",
            member->must_understand ? "@must_understand " : "");
    print_declarator(p, member->type, member->name);
}

static void print_label(struct printer *p, const struct bora_model_type *type, __int128 label)
{
    type = bora_resolve(type);
    const struct bora_literal *literal =
        type->kind == BORA_KIND_ENUM ? bora_find_literal(type, (int32_t)label) : NULL;
    if (literal && p->scratch) {
        const char *name = entry_of(p, type)->name;
        fputs("::", p->out);
        print_name(p, bora_model_format(p->scratch, "%.*s%s", (int)(bora_unscoped(name) - name),
                                        name, literal->name));
    } else if (literal) {
        fputs(literal->name, p->out);
    } else if (type->kind == BORA_KIND_BOOL) {
        fputs(label ? "TRUE" : "FALSE", p->out);
    } else if (type->kind == BORA_KIND_CHAR || type->kind == BORA_KIND_WCHAR) {
        bool plain = label >= ' ' && label <= '~' && label != '\'' && label != '\\';
        fprintf(p->out, "%s'", type->kind == BORA_KIND_WCHAR ? "L" : "");
        fprintf(p->out, plain ? "%c'" : label > UINT8_MAX ? "\\u%04x'" : "\\x%02x'", (int)label);
    } else {
        fprintf(p->out, "%s%" PRIu64, label < 0 ? "-" : "", (uint64_t)(label < 0 ? -label : label));
    }
}

void bora_print_type(FILE *out, const struct bora_model_type *type)
{
    print_type(&(struct printer){out}, type);
}

void bora_print_member(FILE *out, const struct bora_member *member)
{
    print_member(&(struct printer){out}, member);
}

void bora_print_label(FILE *out, const struct bora_model_type *discriminator, __int128 label)
{
    print_label(&(struct printer){out}, discriminator, label);
}

static void start_line(const struct printer *p, int extra)
{
    fprintf(p->out, "%*s", 4 * (p->depth + extra), "");
}

/* Closes and opens modules until those of `name` are open. */
static void enter_scope(struct printer *p, const char *name)
{
    while (strncmp(p->scope, name, p->scope_length) != 0) {
        for (p->scope_length -= 2; p->scope_length && p->scope[p->scope_length - 1] != ':';)
            p->scope_length--;
        p->depth--;
        start_line(p, 0);
        fputs("};\n", p->out);
    }
    p->scope = name;
    for (const char *colon; (colon = strchr(name + p->scope_length, ':')); p->depth++) {
        start_line(p, 0);
        fputs("module ", p->out);
        print_word(p, name + p->scope_length, (size_t)(colon - name) - p->scope_length);
        fputs(" {\n", p->out);
        p->scope_length = (size_t)(colon - name) + 2;
    }
}

static const char *keyword_of(const struct bora_model_type *type)
{
    return type->kind == BORA_KIND_STRUCT  ? "struct"
           : type->kind == BORA_KIND_UNION ? "union"
           : type->kind == BORA_KIND_ENUM  ? "enum"
                                           : "bitmask";
}

static void declare_forward(struct printer *p, const struct bora_model_type *type)
{
    while (!type->name && type->element)
        type = bora_is_map(type) ? bora_map_value(type) : type->element;
    struct entry *entry = entry_of(p, type);
    if (entry->declared || !entry->name || !bora_is_aggregate(type))
        return;
    entry->declared = true;
    enter_scope(p, entry->name);
    start_line(p, 0);
    fprintf(p->out, "%s ", keyword_of(type));
    print_name(p, bora_unscoped(entry->name));
    fputs(";\n", p->out);
}

static void print_literals(struct printer *p, const struct bora_model_type *type)
{
    bool is_enum = type->kind == BORA_KIND_ENUM;
    for (size_t i = 0; i < type->literal_count; i++) {
        const struct bora_literal *literal = &type->literals[i];
        start_line(p, 1);
        if (literal->value != (i ? (int64_t)literal[-1].value + 1 : 0))
            fprintf(p->out, "@%s(%" PRId32 ") ", is_enum ? "value" : "position", literal->value);
        if (is_enum && i && literal->value == type->default_literal)
            fputs("@default_literal ", p->out);
        print_name(p, literal->name);
        fputs(i + 1 < type->literal_count ? ",\n" : "\n", p->out);
    }
}

static void print_members(struct printer *p, const struct bora_model_type *type)
{
    for (size_t i = type->base ? type->base->member_count : 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        start_line(p, 1);
        for (size_t j = 0; j < member->label_count; j++) {
            fputs("case ", p->out);
            print_label(p, type->element, member->labels[j].integer);
            fputs(": ", p->out);
        }
        if (member->is_default)
            fputs("default: ", p->out);
        uint32_t usual = type->hashes_ids ? member->name_hash & BORA_MODEL_MAX_MEMBER_ID
                         : i              ? member[-1].id + 1
                                          : bora_first_member_id(type);
        if (member->id != usual)
            fprintf(p->out, "@id(%" PRIu32 ") ", member->id);
        print_member(p, member);
        fputs(";\n", p->out);
    }
}

static void print_unused_bits(struct printer *p, unsigned from, unsigned to)
{
    if (from < to) {
        start_line(p, 1);
        fprintf(p->out, "bitfield<%u>;\n", to - from);
    }
}

static void print_bitset(struct printer *p, const struct entry *entry)
{
    unsigned used = 0;
    fputs("bitset ", p->out);
    print_name(p, bora_unscoped(entry->name));
    fputs(" {\n", p->out);
    for (size_t i = 0; i < entry->type->bitfield_count; i++) {
        const struct bora_bitfield *field = &entry->type->bitfields[i];
        print_unused_bits(p, used, field->position);
        start_line(p, 1);
        fprintf(p->out, "bitfield<%u, %s> ", field->bits, kind_names[field->holder]);
        print_name(p, field->name);
        fputs(";\n", p->out);
        used = field->position + field->bits;
    }
    print_unused_bits(p, used, entry->type->bound);
    start_line(p, 0);
    fputc('}', p->out);
}

static void print_heading(struct printer *p, const struct entry *entry)
{
    const struct bora_model_type *type = entry->type;
    if (type->literals && type->bound != 32)
        fprintf(p->out, "@bit_bound(%" PRIu32 ") ", type->bound);
    fprintf(p->out, "@%s %s%s%s ", bora_extensibility_name(type->extensibility),
            type->nested ? "@nested " : "", type->hashes_ids ? "@autoid(HASH) " : "",
            keyword_of(type));
    print_name(p, bora_unscoped(entry->name));
    if (type->base || type->element) {
        fputs(type->base ? " : " : " switch (", p->out);
        print_type(p, type->base ? type->base : type->element);
        fputs(type->base ? "" : ")", p->out);
    }
}

static void print_definition(struct printer *p, struct entry *entry)
{
    const struct bora_model_type *type = entry->type;
    if (type->element)
        declare_forward(p, type->element);
    for (size_t i = 0; i < type->member_count; i++)
        declare_forward(p, type->members[i].type);
    entry->declared = true;
    enter_scope(p, entry->name);
    start_line(p, 0);
    if (type->element && type->kind != BORA_KIND_UNION) {
        fputs("typedef ", p->out);
        print_declarator(p, type->name ? type->element : type, bora_unscoped(entry->name));
    } else if (type->kind == BORA_KIND_BITSET) {
        print_bitset(p, entry);
    } else {
        print_heading(p, entry);
        fputs(" {\n", p->out);
        print_literals(p, type);
        print_members(p, type);
        start_line(p, 0);
        fputc('}', p->out);
    }
    fputs(";\n", p->out);
}

/* Two types may have come with one name, as a key list makes them; and one that was declared inside
 * a struct is moved out beside it. */
static void make_names_unique(struct printer *p)
{
    struct bora_table names = {0};
    for (size_t i = 0; i < p->count; i++) {
        struct entry *entry = p->entries[i];
        if (entry->name && bora_table_get(&names, entry->name))
            entry->name = bora_model_format(p->scratch, "%s_%zu", entry->name, i);
        if (entry->name)
            *bora_table_slot(p->scratch, &names, entry->name) = entry;
    }
    for (size_t i = 0; i < p->count; i++) {
        char *name = (char *)p->entries[i]->name;
        if (name)
            p->entries[i]->name = name = bora_model_copy(p->scratch, name, strlen(name));
        bool inside = false;
        for (char *colon = name; colon && (colon = strchr(colon, ':')); colon += 2) {
            *colon = '\0';
            inside = inside || bora_table_get(&names, name);
            colon[0] = colon[1] = inside ? '_' : ':';
        }
    }
}

static int by_definition(const void *one, const void *other)
{
    unsigned first = (*(struct entry *const *)one)->type->order;
    unsigned second = (*(struct entry *const *)other)->type->order;
    return (first > second) - (first < second);
}

static void print_file(struct bora_model *scratch, void *context)
{
    struct printer *p = context;
    struct bora_type_set set = {0};
    bora_type_set_add(scratch, &set, p->root);
    p->entries = bora_model_allocate(scratch, set.count * sizeof(void *));
    for (; p->count < set.count; p->count++) {
        const struct bora_model_type *type = set.types[p->count];
        struct entry *entry = p->entries[p->count] = bora_model_allocate(scratch, sizeof *entry);
        *entry =
            (struct entry){type, type->unsupported || type->is_map_entry ? NULL : type->wire_name};
        *bora_table_slot_at(scratch, &p->by_type, type) = entry;
    }
    for (size_t i = 0; i < p->count; i++) {
        const struct bora_model_type *type = set.types[i];
        /* IDL has no way to write this without a typedef. */
        const struct bora_model_type *held = type->is_map_entry ? type->members[1].type
                                             : type->kind == BORA_KIND_SEQUENCE ? type->element
                                                                                : NULL;
        if (held && held->kind == BORA_KIND_ARRAY)
            entry_of(p, held)->name = bora_model_format(scratch, "Array%zu", i);
    }
    make_names_unique(p);
    qsort(p->entries, p->count, sizeof(void *), by_definition);
    for (size_t i = 0; i < p->count; i++) {
        if (p->entries[i]->name)
            print_definition(p, p->entries[i]);
    }
    enter_scope(p, "");
}

int bora_print_idl(FILE *out, const struct bora_model_type *type)
{
    struct printer printer = {out, bora_model_create(BORA_MODEL_MAX_MEMORY), type, .scope = ""};
    int status = printer.scratch ? bora_model_try(printer.scratch, print_file, &printer) : -ENOMEM;
    bora_model_destroy(printer.scratch);
    return status < 0 ? -ENOMEM : 0;
}
