#include "tests/encodings/stack.h"

#include "types.h"

#include "tests/encodings/values.h"

#include <dds/dds.h>
#include <err.h>
#include <stdlib.h>

struct endpoint {
    const struct kind *kind;
    dds_entity_t entity;
};

static dds_entity_t participant;

static dds_return_t require(dds_return_t result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "%s", dds_strretcode(result));
    return result;
}

#define X(T) {#T, &T##_desc, make_##T, check_##T},
static const struct kind kinds[] = {KEYLESS_TYPES(X) KEYED_TYPES(X) TYPES_WITH_OPTIONALS(X){0}};
static dds_entity_t topics[sizeof kinds / sizeof *kinds];

static dds_qos_t *make_qos(const struct settings *settings)
{
    dds_qos_t *qos = dds_create_qos();
    if (settings->reliable) {
        dds_qset_reliability(qos, DDS_RELIABILITY_RELIABLE, DDS_SECS(20));
        dds_qset_history(qos, DDS_HISTORY_KEEP_ALL, 0);
    }
    if (settings->durable) {
        dds_qset_durability(qos, DDS_DURABILITY_TRANSIENT_LOCAL);
        dds_qset_durability_service(qos, 0, DDS_HISTORY_KEEP_ALL, 0, DDS_LENGTH_UNLIMITED,
                                    DDS_LENGTH_UNLIMITED, DDS_LENGTH_UNLIMITED);
    }
    return qos;
}

struct endpoint *stack_open(const char *type, const struct settings *settings)
{
    static struct endpoint endpoints[sizeof kinds / sizeof *kinds];
    const struct kind *kind = find_kind(kinds, type);
    if (!kind)
        errx(EXIT_FAILURE, "no type %s", type);
    /* Cyclone DDS 0.10 forgets a match if it is given a type while it is asking for that type. */
    if (!participant) {
        participant = require(dds_create_participant(0, NULL, NULL));
        for (size_t i = 0; kinds[i].name; i++)
            topics[i] = require(
                dds_create_topic(participant, kinds[i].descriptor, kinds[i].name, NULL, NULL));
    }
    dds_qos_t *qos = make_qos(settings);
    struct endpoint *endpoint = &endpoints[kind - kinds];
    endpoint->kind = kind;
    endpoint->entity = require((settings->writes ? dds_create_writer : dds_create_reader)(
        participant, topics[kind - kinds], qos, NULL));
    dds_delete_qos(qos);
    return endpoint;
}

int stack_matches(struct endpoint *endpoint)
{
    dds_publication_matched_status_t status;
    require(dds_get_publication_matched_status(endpoint->entity, &status));
    return (int)status.current_count;
}

void stack_act(struct endpoint *endpoint, enum action action, int32_t serial)
{
    union sample sample;
    endpoint->kind->make(&sample, serial);
    require((action == WRITE     ? dds_write
             : action == DISPOSE ? dds_dispose
                                 : dds_unregister_instance)(endpoint->entity, &sample));
}

bool stack_take(struct endpoint *endpoint, struct arrival *arrival)
{
    void *sample = NULL;
    dds_sample_info_t info;
    if (!require(dds_take(endpoint->entity, &sample, &info, 1, 1)))
        return false;
    *arrival = (struct arrival){.has_value = info.valid_data,
                                .disposed = info.instance_state == DDS_IST_NOT_ALIVE_DISPOSED};
    arrival->is_right = info.valid_data && endpoint->kind->check(sample, &arrival->serial);
    memcpy(arrival->instance, &info.instance_handle, sizeof info.instance_handle);
    dds_return_loan(endpoint->entity, &sample, 1);
    return true;
}

void stack_close(void)
{
    dds_delete(participant);
}
