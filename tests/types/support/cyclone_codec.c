#include "tests/types/support/cyclone_codec.h"

#include <stdlib.h>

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
