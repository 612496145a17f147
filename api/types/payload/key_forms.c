/* Whether a peer's key hashes differ from the standard's for one type, and how. */
#include "api/types/payload/key.h"

#include "api/types/model/keys.h"

/* What fastddsgen, whose code makes BORA_HASH_FAST_DDS hashes, works out about a key. */
struct key_estimate {
    unsigned encoding;
    uint64_t size;   /* its estimate of the most bytes, which decides on MD5 */
    bool varies;     /* a member so far has no fixed size */
    bool may_differ; /* the bytes that it hashes may not be the standard's */
    unsigned steps;  /* that are left: a peer's type can nest a great many members */
};

#define MAX_KEY_STEPS 4096

static void add_key_leaf(struct key_estimate *key, const struct bora_model_type *type)
{
    const struct bora_model_type *scalar = bora_is_collection(type) ? bora_element_of(type) : type;
    bool may_be_padded = scalar->width == 8 && (key->varies || type->kind == BORA_KIND_SEQUENCE ||
                                                bora_cdr_align(key->size, 4, false) % 8);
    key->may_differ |= (may_be_padded && key->encoding & BORA_HASH_XCDR1) ||
                       scalar->kind == BORA_KIND_WCHAR || scalar->kind == BORA_KIND_WSTRING ||
                       (scalar->kind == BORA_KIND_ENUM && scalar->width != 4) ||
                       (bora_is_collection(type) && bora_has_size_header(type));
    key->varies |= bora_is_string(type) || type->kind == BORA_KIND_SEQUENCE;
    key->size += type->layout.wire[0].from[key->size % 8];
}

/* fastddsgen's estimate aligns as XCDR1 does, even if it hashes XCDR2. fastddsgen 2 takes all of an
 * inner struct's members, and later ones count a header for one that marks no key. */
static void add_key_struct(struct key_estimate *key, const struct bora_model_type *type, bool inner)
{
    bool classic = key->encoding & BORA_ENCODING_CLASSIC;
    if (inner && !classic && !type->keyed && type->extensibility != BORA_FINAL)
        key->size = bora_cdr_align(key->size, 4, false) + 4;
    key->may_differ |= inner && type->extensibility == BORA_MUTABLE;
    const struct bora_member *previous = NULL;
    for (size_t i = 0; i < type->member_count && key->steps; i++) {
        const struct bora_member *member = &type->members[i];
        const struct bora_model_type *part = bora_resolve(member->type);
        key->steps--;
        if (!bora_is_in_key(type, member)) {
            key->may_differ |= inner && classic;
            continue;
        }
        key->may_differ |= previous && previous->id > member->id && key->encoding & BORA_HASH_XCDR1;
        previous = member;
        if (part->kind == BORA_KIND_STRUCT)
            add_key_struct(key, part, true);
        else
            add_key_leaf(key, part);
    }
}

static struct key_estimate estimate_key(const struct bora_model_type *type, unsigned encoding)
{
    struct key_estimate key = {.encoding = encoding, .steps = MAX_KEY_STEPS};
    add_key_struct(&key, type, false);
    return key;
}

unsigned bora_key_hash_forms(const struct bora_model_type *type, const struct bora_model_type *peer,
                             unsigned encoding)
{
    struct key_estimate key = estimate_key(type, encoding);
    bool digested = (peer ? estimate_key(peer, encoding) : key).size > BORA_KEY_HASH_SIZE;
    if (!key.may_differ && key.steps && digested == bora_key_is_digested(type))
        return 0;
    return (encoding & BORA_HASH_FORMS) | (digested ? BORA_HASH_DIGESTED : 0);
}
