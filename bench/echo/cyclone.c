/* Cyclone DDS, with a waitset. */
#include "bench/echo/side.h"
#include "echo.h"

#include <dds/dds.h>
#include <err.h>
#include <stdlib.h>

static dds_entity_t writer, reader, waitset;

static dds_return_t check(dds_return_t result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "%s", dds_strretcode(result));
    return result;
}

void side_open(const char *read_topic, const char *write_topic)
{
    dds_entity_t participant = check(dds_create_participant(0, NULL, NULL));
    dds_entity_t in = check(dds_create_topic(participant, &Echo_desc, read_topic, NULL, NULL));
    dds_entity_t out = check(dds_create_topic(participant, &Echo_desc, write_topic, NULL, NULL));
    dds_qos_t *qos = dds_create_qos();
    dds_qset_reliability(qos, DDS_RELIABILITY_RELIABLE, DDS_SECS(1));
    writer = check(dds_create_writer(participant, out, qos, NULL));
    reader = check(dds_create_reader(participant, in, qos, NULL));
    dds_delete_qos(qos);
    waitset = check(dds_create_waitset(participant));
    check(dds_set_status_mask(reader, DDS_DATA_AVAILABLE_STATUS));
    check(dds_waitset_attach(waitset, reader, 0));
}

void side_write(int64_t sent)
{
    check(dds_write(writer, &(Echo){.sent = sent}));
}

void side_wait(int64_t timeout)
{
    Echo sample;
    dds_sample_info_t info;
    if (check(dds_waitset_wait(waitset, NULL, 0, timeout)) &&
        check(dds_take(reader, (void *[]){&sample}, &info, 1, 1)) && info.valid_data)
        side_heard(sample.sent);
}

void side_close(void)
{
    check(dds_delete(DDS_CYCLONEDDS_HANDLE));
}
