/* All that it takes to read a writer of any vendor, and to write in its place later: its topic, its
 * type and its QoS. The last two have saved forms, for files. For the main thread. */
#pragma once

#include <bora/builtin.h>
#include <bora/learnt_type.h>
#include <bora/participant.h>
#include <bora/writer.h>

struct cli_profile {
    char *topic;
    const bora_type *type; /* untyped if the writer did not tell */
    bora_qos qos;          /* as the writer announced it; partitions are never NULL */
    uint32_t encoding;     /* see bora_EndpointDetails */

    bora_bytes saved_type; /* empty if untyped */
    char *saved_qos;       /* a JSON object, which also has the encoding */
    struct json_t *json;   /* the same, which the names in `qos` point into */
};

/* Takes a sample of BORA_DCPS_PUBLICATIONS, or returns false. Of a writer that is not `present` it
 * gives only the GUID. `writer` starts zeroed, and goes to bora_EndpointDetails_free() at last. */
bool cli_take_publication(bora_reader *reader, bora_EndpointDetails *writer, bool *present);

/* From such a sample. It waits for up to 3 s for the type. Returns 0, or else
 * fails as bora_type_learn() does and is untyped. Either way it goes to cli_profile_free(). */
int cli_profile_learn(struct cli_profile *profile, bora_participant *participant,
                      const bora_EndpointDetails *writer);

/* From the saved forms, which it copies. False, with nothing to free, if they are damaged. */
bool cli_profile_restore(struct cli_profile *profile, const char *topic, const char *type_name,
                         bool keyed, bora_bytes saved_type, const char *saved_qos);

/* Once its topics have been deleted. Zeroed is empty. */
void cli_profile_free(struct cli_profile *profile);

bool cli_profile_equal(const struct cli_profile *one, const struct cli_profile *other);

/* Makes a reader that misses nothing of such writers, with instance events and a topic of its own.
 * It asks for as little as it can, so it may match other writers too. The caller sets the
 * durability and any callbacks in `options`, and this fills in the rest. Fails with a cause in
 * bora_last_error(). */
int cli_profile_read(const struct cli_profile *profile, bora_participant *participant,
                     bora_reader_options options, bora_topic **topic, bora_reader **reader);

/* Another stack's QoS as a writer of Bora's can offer it: the shortest times are lengthened, and
 * attached data that is too large is left out. */
bora_qos cli_within_limits(bora_qos qos);
