/* Cyclone's serialiser, used without a participant and so without a network. */
#pragma once

#include <dds/dds.h>
#include <dds/ddsi/ddsi_cdrstream.h>

#include "tests/types/support/catalog.h"

/* What Cyclone makes of a descriptor when it creates a topic, as far as its serialiser looks. */
void bora_cyclone_codec_init(struct ddsi_sertype_default *codec,
                             const dds_topic_descriptor_t *type);
void bora_cyclone_codec_fini(struct ddsi_sertype_default *codec);

/* Puts a body that Cyclone wrote behind an encapsulation header, and frees the stream. */
struct bora_test_payload bora_cyclone_wrap(const struct ddsi_sertype_default *codec,
                                           dds_ostream_t *body, bool big_endian);

/* Validates a little-endian body and decodes it, as Cyclone does on receipt and on take. */
bool bora_cyclone_decode(const struct ddsi_sertype_default *codec, uint32_t version, void *body,
                         uint32_t size, void *sample);
