#include "tests/types/support/cyclone_codec.h"

#include <stdlib.h>
#include <string.h>

void bora_cyclone_codec_init(struct ddsi_sertype_default *codec, const dds_topic_descriptor_t *type)
{
    ddsi_sertype_default_desc_key_t *keys = calloc(type->m_nkeys + 1, sizeof *keys);
    if (!keys)
        abort();
    for (uint32_t i = 0; i < type->m_nkeys; i++)
        keys[i] =
            (ddsi_sertype_default_desc_key_t){type->m_keys[i].m_offset, type->m_keys[i].m_idx};
    *codec = (struct ddsi_sertype_default){
        .type.size = type->m_size,
        .type.align = type->m_align,
        .type.flagset = type->m_flagset,
        .type.keys = {type->m_nkeys, keys},
        .type.ops = {dds_stream_countops(type->m_ops, type->m_nkeys, type->m_keys),
                     (uint32_t *)type->m_ops},
    };
    /* These let it copy a struct whole where it can. */
    if (!(type->m_flagset & DDS_TOPIC_NO_OPTIMIZE)) {
        codec->opt_size_xcdr1 = dds_stream_check_optimize(&codec->type, 1);
        codec->opt_size_xcdr2 = dds_stream_check_optimize(&codec->type, 2);
    }
}

void bora_cyclone_codec_fini(struct ddsi_sertype_default *codec)
{
    free(codec->type.keys.keys);
}

struct bora_test_payload bora_cyclone_wrap(const struct ddsi_sertype_default *codec,
                                           dds_ostream_t *body, bool big_endian)
{
    size_t padding = -body->m_index & 3;
    struct bora_test_payload payload = {.size = 4 + body->m_index + padding};
    payload.bytes = calloc(1, payload.size);
    if (!payload.bytes)
        abort();
    enum ddsi_sertype_extensibility kind = DDSI_SERTYPE_EXT_FINAL;
    dds_stream_extensibility(codec->type.ops.ops, &kind);
    uint16_t id = ddsi_sertype_get_native_enc_identifier(
        body->m_xcdr_version, ddsi_sertype_extensibility_enc_format(kind));
    memcpy(payload.bytes, &id, sizeof id);
    payload.bytes[1] ^= big_endian;
    payload.bytes[3] = (uint8_t)padding;
    memcpy(payload.bytes + 4, body->m_buffer, body->m_index);
    dds_ostream_fini(body);
    return payload;
}

bool bora_cyclone_decode(const struct ddsi_sertype_default *codec, uint32_t version, void *body,
                         uint32_t size, void *sample)
{
    uint32_t used;
    if (!dds_stream_normalize(body, size, false, version, codec, false, &used))
        return false;
    dds_istream_t in = {body, used, 0, version};
    dds_stream_read_sample(&in, sample, codec);
    return true;
}
