#include "api/types/xtypes/identifier.h"

#include <stdlib.h>

#define MINIMAL_MEMBER 0x1001 /* of TypeInformation; the complete one follows */

static const uint8_t type_kinds[] = {
    [BORA_KIND_BOOL] = 0x01,
    [BORA_KIND_OCTET] = 0x02,
    [BORA_KIND_INT16] = 0x03,
    [BORA_KIND_INT32] = 0x04,
    [BORA_KIND_INT64] = 0x05,
    [BORA_KIND_UINT16] = 0x06,
    [BORA_KIND_UINT32] = 0x07,
    [BORA_KIND_UINT64] = 0x08,
    [BORA_KIND_FLOAT32] = 0x09,
    [BORA_KIND_FLOAT64] = 0x0a,
    [BORA_KIND_FLOAT128] = 0x0b,
    [BORA_KIND_INT8] = 0x0c,
    [BORA_KIND_UINT8] = 0x0d,
    [BORA_KIND_CHAR] = 0x10,
    [BORA_KIND_WCHAR] = 0x11,
    [BORA_KIND_ALIAS] = BORA_TK_ALIAS,
    [BORA_KIND_ENUM] = BORA_TK_ENUM,
    [BORA_KIND_BITMASK] = BORA_TK_BITMASK,
    [BORA_KIND_BITSET] = BORA_TK_BITSET,
    [BORA_KIND_STRUCT] = BORA_TK_STRUCTURE,
    [BORA_KIND_UNION] = BORA_TK_UNION,
    [BORA_KIND_SEQUENCE] = BORA_TK_SEQUENCE,
    [BORA_KIND_ARRAY] = BORA_TK_ARRAY,
};

uint8_t bora_type_kind(enum bora_kind kind)
{
    return type_kinds[kind];
}

bool bora_kind_of(uint32_t type_kind, enum bora_kind *kind)
{
    const uint8_t *found = memchr(type_kinds, (int)type_kind, sizeof type_kinds);
    BORA_TRY(found && type_kind != BORA_TK_NONE);
    *kind = (enum bora_kind)(found - type_kinds);
    return true;
}

int bora_type_id_compare(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(bora_type_id));
}

void bora_type_id_put(bora_cdr_writer *out, const bora_type_id *id)
{
    size_t start = 0;
    if (id->component_size) {
        bora_cdr_put_uint(out, 1, BORA_TI_COMPONENT);
        start = bora_cdr_put_open(out);
    }
    bora_cdr_put_uint(out, 1, id->equivalence);
    bora_cdr_put(out, 1, id->hash, sizeof id->hash);
    if (id->component_size) {
        bora_cdr_put_uint(out, 4, id->component_size);
        bora_cdr_put_uint(out, 4, id->component_index);
        bora_cdr_put_close(out, start);
    }
}

static bool get_hash(bora_cdr_reader *in, uint32_t equivalence, bora_type_id *id)
{
    BORA_TRY(equivalence == BORA_EK_MINIMAL || equivalence == BORA_EK_COMPLETE);
    *id = (bora_type_id){.equivalence = (uint8_t)equivalence};
    return bora_cdr_get(in, 1, id->hash, sizeof id->hash, 1);
}

bool bora_type_id_get(bora_cdr_reader *in, bora_type_id *id)
{
    uint32_t kind = 0;
    BORA_TRY(bora_cdr_get_uint(in, 1, &kind));
    if (kind != BORA_TI_COMPONENT)
        return get_hash(in, kind, id);
    bora_cdr_scope scope;
    BORA_TRY(bora_cdr_open(in, &scope) && bora_cdr_get_uint(in, 1, &kind) &&
             get_hash(in, kind, id) && bora_cdr_get_uint(in, 4, &id->component_size) &&
             bora_cdr_get_uint(in, 4, &id->component_index));
    bora_cdr_close(in, &scope);
    return id->component_size > 0 && id->component_index <= id->component_size;
}

const bora_type_object *bora_library_find(const bora_type_library *library, const bora_type_id *id)
{
    return library->count ? bsearch(id, library->objects, library->count, sizeof *library->objects,
                                    bora_type_id_compare)
                          : NULL;
}

void bora_put_id_with_size(bora_cdr_writer *out, const bora_type_object *object)
{
    size_t start = bora_cdr_put_open(out);
    bora_type_id_put(out, &object->id);
    bora_cdr_put_uint(out, 4, object->size);
    bora_cdr_put_close(out, start);
}

void bora_information_put(bora_cdr_writer *out, const bora_type_information *type, unsigned form)
{
    size_t start = bora_cdr_put_open(out);
    for (unsigned complete = 0; complete <= BORA_FORM_COMPLETE; complete++) {
        size_t member = bora_cdr_put_member(out, MINIMAL_MEMBER + complete);
        size_t value = bora_cdr_put_open(out);
        bora_put_id_with_size(out, bora_own_object(type, form | complete));
        bora_cdr_put_uint(out, 4, type->dependencies[form | complete]);
        size_t list = bora_cdr_put_open(out);
        bora_cdr_put_uint(out, 4, 0);
        bora_cdr_put_close(out, list);
        bora_cdr_put_close(out, value);
        bora_cdr_put_close(out, member);
    }
    bora_cdr_put_close(out, start);
}

/* The identifier is first in a TypeIdentifierWithSize, which is first in the member. */
static bool get_first_id(bora_cdr_reader in, bora_type_id *id)
{
    bora_cdr_scope with_dependencies, with_size;
    return bora_cdr_open(&in, &with_dependencies) && bora_cdr_open(&in, &with_size) &&
           bora_type_id_get(&in, id);
}

static bool get_information(bora_cdr_reader in, bora_type_id ids[2])
{
    ids[0] = ids[1] = (bora_type_id){0};
    bora_cdr_scope scope;
    BORA_TRY(bora_cdr_open(&in, &scope));
    while (bora_cdr_more(&in, &scope, 4)) {
        bora_cdr_member member;
        BORA_TRY(bora_cdr_open_member(&in, &member));
        uint32_t which = member.id - MINIMAL_MEMBER;
        bora_type_id id;
        if (which < 2 && get_first_id(in, &id) && id.equivalence == BORA_EK_MINIMAL + which)
            ids[which] = id;
        bora_cdr_leave_member(&in, &member);
    }
    return ids[0].equivalence || ids[1].equivalence;
}

/* Vendors differ on whether TypeInformation follows the byte order of its announcement. Both orders
 * are tried, since its size header can be valid in only one. */
bool bora_information_get(const uint8_t *bytes, size_t size, bora_type_id ids[2])
{
    return get_information(bora_cdr_reading(bytes, size, true, false), ids) ||
           get_information(bora_cdr_reading(bytes, size, true, true), ids);
}
