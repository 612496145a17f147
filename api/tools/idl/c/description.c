/* The table of <bora/description.h>, for a file's topic types and all that they contain. */
#include "api/tools/idl/c/generator.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define TABLE "bora_descriptions"

struct entry {
    const struct bora_model_type *type;
    size_t row;
};

struct table {
    struct bora_c *c;
    struct entry **entries;
    size_t count;
    size_t rows;  /* so far */
    bool writing; /* the first pass only numbers the rows */
};

struct row {
    const char *kind;
    unsigned flags;
    const struct bora_model_type *link;
    int64_t number;
    const char *text; /* as C */
};

static struct entry **slot_of(struct bora_c *c, const struct bora_model_type *type)
{
    return (struct entry **)bora_table_slot_at(c->model, &c->described, type);
}

static void include(struct table *table, const struct bora_model_type *type)
{
    struct bora_model *model = table->c->model;
    struct entry **slot = type ? slot_of(table->c, type) : NULL;
    if (!slot || *slot)
        return;
    *slot = bora_model_allocate(model, sizeof **slot);
    (*slot)->type = type;
    table->entries = bora_model_extend(model, table->entries, table->count, sizeof(void *));
    table->entries[table->count++] = *slot;
}

static const char *flag_names(struct bora_c *c, unsigned flags)
{
    static const char *const names[] = {"APPENDABLE", "MUTABLE",         "NESTED",  "XCDR2_ONLY",
                                        "WCHAR32",    "VARIANT",         "KEY",     "OPTIONAL",
                                        "EXTERNAL",   "MUST_UNDERSTAND", "DEFAULT", "MAP_ENTRY"};
    const char *text = flags ? "" : "0";
    for (; flags; flags &= flags - 1)
        text = bora_c_format(c, "%s%sBORA_IS_%s", text, *text ? " | " : "",
                             names[__builtin_ctz(flags)]);
    return text;
}

static void add_row(struct table *table, struct row row)
{
    struct bora_c *c = table->c;
    size_t here = table->rows++;
    if (!table->writing)
        return;
    long link = row.link ? (long)(*slot_of(c, row.link))->row - (long)here : 0;
    bora_c_line(c, "{BORA_%s, %s, %ld, %s, %s},", row.kind, flag_names(c, row.flags), link,
                row.number == INT64_MIN ? "INT64_MIN" : bora_c_format(c, "%" PRId64, row.number),
                row.text ? row.text : "NULL");
}

static const char *quoted(struct table *table, const char *text)
{
    const struct bora_model_type string = {.kind = BORA_KIND_STRING};
    return text && table->writing
               ? bora_c_literal(table->c, &string, (struct bora_value){.text = text})
               : NULL;
}

static void add_value(struct table *table, const char *kind, const struct bora_model_type *type,
                      struct bora_value value)
{
    type = bora_resolve(type);
    if (bora_is_collection(type))
        type = bora_resolve(type->element);
    struct row row = {kind, .number = (int64_t)value.integer};
    if (bora_is_string(type))
        row.text = bora_c_literal(table->c, type, value);
    else if (bora_is_real(type))
        memcpy(&row.number, &value.real, sizeof row.number);
    add_row(table, row);
}

static void add_member(struct table *table, const struct bora_model_type *owner,
                       const struct bora_member *member)
{
    unsigned flags = member->key * BORA_IS_KEY | member->optional * BORA_IS_OPTIONAL |
                     member->external * BORA_IS_EXTERNAL |
                     member->must_understand * BORA_IS_MUST_UNDERSTAND |
                     member->is_default * BORA_IS_DEFAULT;
    add_row(table, (struct row){"ROW_MEMBER", flags, member->type, member->id,
                                quoted(table, member->name)});
    if (member->hashed_name)
        add_row(table, (struct row){"ROW_HASHED_NAME", .text = quoted(table, member->hashed_name)});
    for (size_t i = 0; i < member->label_count; i++)
        add_value(table, "ROW_LABEL", owner->element, member->labels[i]);
    for (size_t i = 0; i < member->default_count; i++)
        add_value(table, "ROW_DEFAULT", member->type, member->defaults[i]);
}

static void add_type(struct table *table, const struct bora_model_type *type)
{
    static const char *const kinds[] = {
        "KIND_BOOL",    "KIND_OCTET",  "KIND_CHAR",    "KIND_WCHAR",    "KIND_INT8",
        "KIND_UINT8",   "KIND_INT16",  "KIND_UINT16",  "KIND_INT32",    "KIND_UINT32",
        "KIND_INT64",   "KIND_UINT64", "KIND_FLOAT32", "KIND_FLOAT64",  "KIND_STRING",
        "KIND_WSTRING", "KIND_ENUM",   "KIND_BITMASK", "KIND_ALIAS",    "KIND_SEQUENCE",
        "KIND_ARRAY",   "KIND_STRUCT", "KIND_UNION",   "KIND_FLOAT128", "KIND_BITSET",
    };
    bool is_wide = type->kind == BORA_KIND_WCHAR || type->kind == BORA_KIND_WSTRING;
    unsigned flags =
        (type->extensibility == BORA_APPENDABLE) * BORA_IS_APPENDABLE |
        (type->extensibility == BORA_MUTABLE) * BORA_IS_MUTABLE | type->nested * BORA_IS_NESTED |
        (type->traits & BORA_NEEDS_XCDR2 ? BORA_IS_XCDR2_ONLY : 0) |
        (is_wide && type->width == 4) * BORA_IS_WCHAR32 | (type->variant != 0) * BORA_IS_VARIANT |
        type->is_map_entry * BORA_IS_MAP_ENTRY;
    add_row(table, (struct row){kinds[type->kind], flags, type->base ? type->base : type->element,
                                type->bound, quoted(table, type->name)});
    if (type->wire_name != type->name)
        add_row(table, (struct row){"ROW_WIRE_NAME", .text = quoted(table, type->wire_name)});
    for (size_t i = 0; i < type->dimension_count; i++)
        add_row(table, (struct row){"ROW_DIMENSION", .number = type->dimensions[i]});
    for (size_t i = 0; i < type->literal_count; i++) {
        const struct bora_literal *literal = &type->literals[i];
        bool is_default = type->kind == BORA_KIND_ENUM && literal->value == type->default_literal;
        add_row(table, (struct row){"ROW_LITERAL", is_default * BORA_IS_DEFAULT, NULL,
                                    literal->value, quoted(table, literal->scoped_name)});
    }
    for (size_t i = 0; i < type->bitfield_count; i++) {
        const struct bora_bitfield *field = &type->bitfields[i];
        add_row(table,
                (struct row){"ROW_BITFIELD",
                             .number = field->position | field->bits << 8 | field->holder << 16,
                             .text = quoted(table, field->name)});
    }
    for (size_t i = 0; i < type->member_count; i++)
        add_member(table, type, &type->members[i]);
}

/* A variant has the place of the struct that it copies. */
static int by_definition(const void *a, const void *b)
{
    const struct bora_model_type *first = (*(struct entry *const *)a)->type;
    const struct bora_model_type *second = (*(struct entry *const *)b)->type;
    if (first->order != second->order)
        return first->order < second->order ? -1 : 1;
    return (first->variant > second->variant) - (first->variant < second->variant);
}

void bora_c_write_descriptions(struct bora_c *c)
{
    struct table table = {.c = c};
    for (const struct bora_declaration *d = c->model->declarations; d; d = d->next) {
        if (bora_c_declares_topic_type(c, d))
            include(&table, d->type);
    }
    if (table.count == 0)
        return;
    for (size_t i = 0; i < table.count; i++) {
        const struct bora_model_type *type = table.entries[i]->type;
        include(&table, type->base ? type->base : type->element);
        for (size_t j = 0; j < type->member_count; j++)
            include(&table, type->members[j].type);
    }
    qsort(table.entries, table.count, sizeof(void *), by_definition);
    for (size_t i = 0; i < table.count; i++) {
        table.entries[i]->row = table.rows;
        add_type(&table, table.entries[i]->type);
    }

    table.writing = true;
    table.rows = 0;
    bora_c_line(c, "static const bora_description " TABLE "[] = {");
    for (size_t i = 0; i < table.count; i++)
        add_type(&table, table.entries[i]->type);
    add_row(&table, (struct row){.kind = "ROW_END"});
    bora_c_line(c, "};\n");
}

const char *bora_c_description(struct bora_c *c, const struct bora_model_type *type)
{
    return bora_c_format(c, "&" TABLE "[%zu]", (*slot_of(c, type))->row);
}
