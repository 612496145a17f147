/* Loads a type from the rows of <bora/description.h>. They are part of the program, and are
 * trusted. */
#include "api/types/model/build.h"

#include <stdlib.h>
#include <string.h>

#include "api/types/model/keys.h"

struct entry {
    const bora_description *row;
    struct bora_model_type *type;
};

struct importer {
    struct bora_model *model;
    const bora_description *root;
    const struct bora_model_type *result;
    struct bora_table types; /* by the address of their row */
    struct entry *entries;
    size_t count;
};

static const struct bora_location nowhere;

/* The type that a row declares, not yet defined unless it is a primitive. */
static struct bora_model_type *type_at(struct importer *importer, const bora_description *row)
{
    struct bora_model *model = importer->model;
    if (row->kind <= BORA_KIND_FLOAT64 || row->kind == BORA_KIND_FLOAT128)
        return bora_model_primitive(model, row->kind, row->flags & BORA_IS_WCHAR32);
    if (row->kind > BORA_KIND_BITSET)
        bora_model_fail(model, nowhere, "this type needs a later release of Bora");
    void **slot = bora_table_slot_at(model, &importer->types, row);
    if (!*slot) {
        *slot = bora_model_new(model, row->kind, row->text, nowhere);
        BORA_MODEL_APPEND(model, importer->entries, importer->count, (struct entry){row, *slot});
    }
    return *slot;
}

static bool is_detail(const bora_description *row)
{
    return row->kind > BORA_ROW_END;
}

static struct bora_value read_value(const bora_description *row, const struct bora_model_type *type)
{
    type = bora_resolve(type);
    if (bora_is_collection(type))
        type = bora_resolve(type->element);
    struct bora_value value = {0};
    if (type->kind == BORA_KIND_STRING)
        value.text = row->text;
    else if (type->kind == BORA_KIND_WSTRING)
        value.wide_text = row->text;
    else if (bora_is_real(type))
        memcpy(&value.real, &row->number, sizeof value.real);
    else if (type->kind == BORA_KIND_UINT64 || type->kind == BORA_KIND_BITMASK)
        value.integer = (uint64_t)row->number;
    else
        value.integer = row->number;
    return value;
}

static void add_literal(struct bora_model *model, struct bora_model_type *type,
                        const bora_description *row)
{
    struct bora_literal literal = {
        .name = bora_unscoped(row->text), .scoped_name = row->text, .value = (int32_t)row->number};
    BORA_MODEL_APPEND(model, type->literals, type->literal_count, literal);
    if (row->flags & BORA_IS_DEFAULT)
        type->default_literal = (int32_t)row->number;
}

static void add_member(struct importer *importer, struct bora_model_type *type,
                       const bora_description *row)
{
    struct bora_model *model = importer->model;
    size_t index = type->member_count;
    struct bora_member *member = bora_model_add_member(model, type, nowhere);
    *member = (struct bora_member){
        .name = row->text,
        .type = type_at(importer, row + row->link),
        .id = (uint32_t)row->number,
        .key = row->flags & BORA_IS_KEY,
        .optional = row->flags & BORA_IS_OPTIONAL,
        .external = row->flags & BORA_IS_EXTERNAL,
        .must_understand = row->flags & BORA_IS_MUST_UNDERSTAND,
        .is_default = row->flags & BORA_IS_DEFAULT,
    };
    if (type->base && index < type->base->member_count) {
        member->inherited = type->base->members[index].inherited + 1;
        member->offset = type->base->members[index].offset;
    }
    for (row++; row->kind > BORA_ROW_MEMBER; row++) {
        if (row->kind == BORA_ROW_HASHED_NAME)
            member->hashed_name = row->text;
        else if (row->kind == BORA_ROW_LABEL)
            BORA_MODEL_APPEND(model, member->labels, member->label_count,
                              read_value(row, type->element));
        else if (row->kind == BORA_ROW_DEFAULT)
            BORA_MODEL_APPEND(model, member->defaults, member->default_count,
                              read_value(row, member->type));
    }
}

static void fill(struct importer *importer, struct bora_model_type *type,
                 const bora_description *row)
{
    struct bora_model *model = importer->model;
    type->extensibility = row->flags & BORA_IS_MUTABLE      ? BORA_MUTABLE
                          : row->flags & BORA_IS_APPENDABLE ? BORA_APPENDABLE
                                                            : BORA_FINAL;
    type->nested = row->flags & BORA_IS_NESTED;
    type->is_map_entry = row->flags & BORA_IS_MAP_ENTRY;
    type->traits = row->flags & BORA_IS_XCDR2_ONLY ? BORA_NEEDS_XCDR2 : 0;
    type->variant = row->flags & BORA_IS_VARIANT ? ++model->variants : 0;
    type->bound = (uint32_t)row->number;
    if (bora_is_string(type))
        type->width = type->kind == BORA_KIND_STRING ? 1 : row->flags & BORA_IS_WCHAR32 ? 4 : 2;
    if (type->kind == BORA_KIND_STRUCT && row->link)
        type->base = type_at(importer, row + row->link);
    else if (row->link)
        type->element = type_at(importer, row + row->link);

    while (is_detail(++row)) {
        if (row->kind == BORA_ROW_WIRE_NAME)
            type->wire_name = row->text;
        else if (row->kind == BORA_ROW_DIMENSION)
            BORA_MODEL_APPEND(model, type->dimensions, type->dimension_count,
                              (uint32_t)row->number);
        else if (row->kind == BORA_ROW_LITERAL)
            add_literal(model, type, row);
        else if (row->kind == BORA_ROW_MEMBER)
            add_member(importer, type, row);
        else if (row->kind == BORA_ROW_BITFIELD)
            bora_model_add_bitfield(model, type,
                                    (struct bora_bitfield){row->text, 0, (uint8_t)row->number,
                                                           (uint8_t)(row->number >> 8),
                                                           (enum bora_kind)(row->number >> 16)});
    }
}

static int by_row(const void *a, const void *b)
{
    const bora_description *first = ((const struct entry *)a)->row;
    const bora_description *second = ((const struct entry *)b)->row;
    return (first > second) - (first < second);
}

/* Declares all that the root reaches, then defines them in the order of the IDL, since a recursive
 * type's layout depends on it. */
static void import(struct bora_model *model, void *context)
{
    struct importer *importer = context;
    type_at(importer, importer->root);
    for (size_t i = 0; i < importer->count; i++) {
        const bora_description *row = importer->entries[i].row;
        do {
            if (row->link)
                type_at(importer, row + row->link);
        } while (is_detail(++row));
    }
    if (importer->count > 1)
        qsort(importer->entries, importer->count, sizeof(struct entry), by_row);
    /* A map's layout needs its entry's members, even if the entry is defined after it. */
    for (size_t i = 0; i < importer->count; i++) {
        const struct entry *entry = &importer->entries[i];
        if (entry->row->flags & BORA_IS_MAP_ENTRY)
            fill(importer, entry->type, entry->row);
    }
    for (size_t i = 0; i < importer->count; i++) {
        const struct entry *entry = &importer->entries[i];
        if (!entry->type->is_map_entry)
            fill(importer, entry->type, entry->row);
        bora_model_define(model, entry->type);
    }
    for (size_t i = 0; i < importer->count; i++) {
        if (importer->entries[i].type->keyed)
            bora_plan_key(model, importer->entries[i].type);
    }
    importer->result = type_at(importer, importer->root);
}

int bora_model_import(struct bora_model *model, const bora_description *description,
                      const struct bora_model_type **type)
{
    struct importer importer = {.model = model, .root = description};
    int status = bora_model_try(model, import, &importer);
    *type = importer.result;
    return status;
}
