/* One end of the service "/add" on Cyclone DDS, pairing as rmw_cyclonedds_cpp does. */
#include <dds/dds.h>
#include <string.h>

#include "check.h"
#include "with_header.h"

#define CLIENT 0x1122334455667788u

static dds_entity_t participant, writer, reader;

/* Requests and replies have one form. */
typedef demo_srv_dds__Add_Request_ message;

static void send_when_matched(message *sample)
{
    dds_publication_matched_status_t out;
    dds_subscription_matched_status_t in;
    do {
        dds_sleepfor(DDS_MSECS(5));
        CHECK(dds_get_publication_matched_status(writer, &out) == 0);
        CHECK(dds_get_subscription_matched_status(reader, &in) == 0);
    } while (!out.current_count || !in.current_count);
    CHECK(dds_write(writer, sample) == 0);
}

static message receive(void)
{
    message sample = {0};
    dds_sample_info_t info;
    while (dds_take(reader, (void *[]){&sample}, &info, 1, 1) != 1 || !info.valid_data)
        dds_sleepfor(DDS_MSECS(5));
    return sample;
}

int main(int argc, char **argv)
{
    bool server = argc > 1 && strcmp(argv[1], "serve") == 0;
    participant = dds_create_participant(0, NULL, NULL);
    dds_qos_t *qos = dds_create_qos();
    dds_qset_reliability(qos, DDS_RELIABILITY_RELIABLE, DDS_INFINITY);
    dds_entity_t requests =
        dds_create_topic(participant, &demo_srv_dds__Add_Request__desc, "rq/addRequest", qos, NULL);
    dds_entity_t replies =
        dds_create_topic(participant, &demo_srv_dds__Add_Response__desc, "rr/addReply", qos, NULL);
    writer = dds_create_writer(participant, server ? replies : requests, qos, NULL);
    reader = dds_create_reader(participant, server ? requests : replies, qos, NULL);
    dds_delete_qos(qos);
    for (int i = 0; server || i < 3; i++) {
        message sample = server ? receive() : (message){CLIENT, 50 + i, i, 100};
        sample.a += server ? sample.b : 0;
        send_when_matched(&sample);
        if (!server) {
            sample = receive();
            CHECK(sample.client == CLIENT && sample.number == 50 + i && sample.a == 100 + i);
        }
    }
    return dds_delete(participant) < 0;
}
