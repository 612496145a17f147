/* What people do with types, each against Cyclone over RTPS. Cyclone is given Bora's structs, since
 * the two compilers lay them out alike. */
#include <bora/ros.h>

#include "corpus.h"
#include "sensor_msgs/msg/Image.h"
#include "sensor_msgs/msg/Imu.h"
#include "tests/types/support/cyclone_peer.h"
#include "tests/types/support/require.h"

#define EXPECT(condition) BORA_REQUIRE(condition, __func__)

#define IMAGE_SIZE (640 * 480)

extern const dds_topic_descriptor_t demo_msg_SensorData_desc, grown_SensorData_desc,
    grown_OpenOld_desc, grown_OpenNew_desc, ShapeType_desc, sensor_msgs_msg_dds__Image__desc,
    sensor_msgs_msg_dds__Imu__desc;

static struct bora_test_node node;
static dds_entity_t cyclone;
static bora_qos usual;

/* A matched pair of endpoints in each direction. */
struct link {
    bora_writer *writer;
    bora_reader *reader;
    dds_entity_t their_writer;
    dds_entity_t their_reader;
};

static struct link connect_types(const char *out, const char *in, const bora_type *ours,
                                 const dds_topic_descriptor_t *theirs, bora_qos qos)
{
    struct link link = {
        bora_test_writer(node, out, ours, qos),
        bora_test_reader(node, in, ours, qos),
        bora_cyclone_writer(cyclone, in, theirs, qos),
        bora_cyclone_reader(cyclone, out, theirs, qos),
    };
    bora_cyclone_meet_writer(link.their_reader, link.writer);
    bora_cyclone_meet_reader(link.their_writer, link.reader);
    return link;
}

/* Another version of a type: the same name, with other members. */
static bora_type version_of(const dds_topic_descriptor_t *theirs, bora_type ours)
{
    ours.name = theirs->m_typename;
    return ours;
}

static uint64_t rejected(void)
{
    uint64_t count = 0;
    EXPECT(bora_engine_counter(node.engine, "reader.bad_payload", &count) == 0);
    return count;
}

/* With type information the two would not match. */
static void a_field_appended_to_a_final_type(void)
{
    static bora_type newer;
    newer = version_of(&demo_msg_SensorData_desc, grown_SensorData_type);
    newer.information = NULL;
    struct link link = connect_types("f1", "f2", &newer, &demo_msg_SensorData_desc, usual);
    EXPECT(dds_write(link.their_writer, &(demo_msg_SensorData){.status = 1}) == 0);
    for (unsigned polls = 0; rejected() == 0;)
        bora_test_poll(&polls, "the short sample is counted");
    bora_loan loan;
    EXPECT(rejected() == 1 && bora_take_loans(link.reader, &loan, 1) == 0);

    /* The longer one holds all that the older type needs. */
    static bora_type older;
    older = version_of(&grown_SensorData_desc, demo_msg_SensorData_type);
    older.information = NULL;
    link = connect_types("f3", "f4", &older, &grown_SensorData_desc, usual);
    EXPECT(dds_write(link.their_writer, &(grown_SensorData){.status = 2, .battery = 3}) == 0);
    demo_msg_SensorData sample;
    bora_test_take(link.reader, &sample);
    EXPECT(sample.status == 2 && rejected() == 1);
}

static void a_field_appended_to_an_appendable_type(void)
{
    static bora_type newer;
    static bora_type older;
    newer = version_of(&grown_OpenOld_desc, grown_OpenNew_type);
    older = version_of(&grown_OpenNew_desc, grown_OpenOld_type);
    struct link links[] = {
        connect_types("a1", "a2", &newer, &grown_OpenOld_desc, usual),
        connect_types("a3", "a4", &older, &grown_OpenNew_desc, usual),
    };
    const grown_OpenOld old = {{1, 2}, 3};
    const grown_OpenNew new = {{4, 5}, 6, 7, "note"};
    EXPECT(dds_write(links[0].their_writer, &old) == 0 && bora_write(links[0].writer, &new) == 0);
    EXPECT(dds_write(links[1].their_writer, &new) == 0 && bora_write(links[1].writer, &old) == 0);

    grown_OpenNew filled[2] = {{.battery = 9}, {.battery = 9}};
    grown_OpenOld cut[2];
    bora_test_take(links[0].reader, &filled[0]);
    bora_cyclone_take(links[1].their_reader, &filled[1]);
    bora_test_take(links[1].reader, &cut[0]);
    bora_cyclone_take(links[0].their_reader, &cut[1]);
    for (size_t i = 0; i < 2; i++) {
        EXPECT(filled[i].header.frame_id == 2 && filled[i].status == 3);
        EXPECT(filled[i].battery == 0 && strcmp(filled[i].note, "") == 0);
        EXPECT(cut[i].header.frame_id == 5 && cut[i].status == 6);
        grown_OpenNew_free(&filled[i]);
    }
}

static void representations_must_match(void)
{
    bora_writer *writer = bora_test_writer(node, "r1", &ShapeType_type, bora_test_qos(BORA_XCDR1));
    dds_entity_t their_reader = bora_cyclone_reader(cyclone, "r1", &ShapeType_desc, usual);
    bora_reader *reader =
        bora_test_reader(node, "r2", &demo_msg_SensorData_type, bora_test_qos(BORA_XCDR1));
    bora_cyclone_writer(cyclone, "r2", &demo_msg_SensorData_desc, bora_test_qos(BORA_XCDR2));

    dds_requested_incompatible_qos_status_t theirs = {0};
    for (unsigned polls = 0; !theirs.total_count ||
                             !bora_writer_match_status(writer).incompatible_total ||
                             !bora_reader_match_status(reader).incompatible_total;) {
        bora_test_poll(&polls, "both sides refuse");
        EXPECT(dds_get_requested_incompatible_qos_status(their_reader, &theirs) == 0);
    }
    EXPECT(theirs.last_policy_id == DDS_DATA_REPRESENTATION_QOS_POLICY_ID);
    EXPECT(bora_writer_match_status(writer).last_policy == BORA_POLICY_DATA_REPRESENTATION);
    EXPECT(bora_reader_match_status(reader).last_policy == BORA_POLICY_DATA_REPRESENTATION);

    EXPECT(bora_writer_representation(bora_test_writer(node, "r3", &ShapeType_type, usual)) ==
           BORA_XCDR2);
    EXPECT(bora_writer_representation(bora_test_writer(node, "r4", &KeyedSeq_type, usual)) ==
           BORA_XCDR1);
}

static void a_bridge_needs_no_type(void)
{
    static const bora_type untyped = {.name = "ShapeType", .keyed = true};
    struct link link =
        connect_types("b1", "b2", &untyped, &ShapeType_desc, bora_test_qos(BORA_XCDR2));
    const bora_timestamp stamp = 1234567890123456789;
    EXPECT(dds_write_ts(link.their_writer, &(ShapeType){"BLUE", 1, 2, 3, {0}}, stamp) == 0);
    bora_loan loan = bora_test_take_loan(link.reader);
    EXPECT(bora_write_payload(link.writer, loan.payload, loan.size, loan.info.source_time) == 0);
    bora_return_loans(link.reader, &loan, 1);

    ShapeType shape = {0};
    EXPECT(bora_cyclone_take(link.their_reader, &shape).source_timestamp == stamp);
    EXPECT(strcmp(shape.color, "BLUE") == 0 && shape.shapesize == 3);
    ShapeType_free(&shape);
}

static void fill_an_image_in_place(bora_writer *writer)
{
    sensor_msgs_msg_Image shape = {.encoding = "mono8", .data._length = IMAGE_SIZE};
    sensor_msgs_msg_Image_draft draft;
    EXPECT(sensor_msgs_msg_Image_write(writer, &shape) == -EINVAL);
    EXPECT(sensor_msgs_msg_Image_loan(writer, &shape, &draft) == 0);
    EXPECT(sensor_msgs_msg_Image_cancel(writer, &draft) == 0);

    EXPECT(sensor_msgs_msg_Image_loan(writer, &shape, &draft) == 0);
    bora_room pixels = sensor_msgs_msg_Image_edit_data(&draft);
    for (uint32_t i = 0; i < pixels.length; i++)
        ((uint8_t *)pixels.data)[i] = (uint8_t)(i % 251);
    EXPECT(sensor_msgs_msg_Image_set_width(&draft, 640));
    EXPECT(sensor_msgs_msg_Image_commit(writer, &draft, BORA_TIMESTAMP_NOW) == 0);
}

static void an_image_is_written_and_read_in_place(void)
{
    struct link link = connect_types("i1", "i2", &sensor_msgs_msg_Image_type,
                                     &sensor_msgs_msg_dds__Image__desc, usual);
    fill_an_image_in_place(link.writer);
    sensor_msgs_msg_Image image = {0};
    bora_cyclone_take(link.their_reader, &image);
    EXPECT(image.width == 640 && strcmp(image.encoding, "mono8") == 0);
    EXPECT(image.data._length == IMAGE_SIZE);
    for (uint32_t i = 0; i < IMAGE_SIZE; i++)
        EXPECT(image.data._buffer[i] == i % 251);

    EXPECT(dds_write(link.their_writer, &image) == 0);
    bora_loan loan = bora_test_take_loan(link.reader);
    sensor_msgs_msg_Image_view view;
    EXPECT(sensor_msgs_msg_Image_view_open(&view, loan.payload, loan.size) == 0);
    bora_span pixels = sensor_msgs_msg_Image_get_data(&view);
    EXPECT(pixels.length == IMAGE_SIZE &&
           memcmp(pixels.bytes, image.data._buffer, IMAGE_SIZE) == 0);
    EXPECT(pixels.bytes + IMAGE_SIZE == (const uint8_t *)loan.payload + loan.size);
    image.width = 0;
    EXPECT(sensor_msgs_msg_Image_from_loan(&loan, &image) == 0 && image.width == 640);
    bora_return_loans(link.reader, &loan, 1);
    sensor_msgs_msg_Image_free(&image);

    EXPECT(KeyedSeq_write(link.writer, &(KeyedSeq){0}) == -EINVAL);
    EXPECT(KeyedSeq_take(link.reader, &(KeyedSeq){0}, &loan.info, 1) == -EINVAL);
    EXPECT(strstr(bora_last_error(), "another type"));
}

/* Cyclone's side spells out each profile, as a ROS 2 node would announce it. */
static void ros_profiles(void)
{
    const dds_topic_descriptor_t *theirs = &sensor_msgs_msg_dds__Imu__desc;
    char name[BORA_MAX_NAME + 1];
    EXPECT(bora_ros_topic_name("/imu/latched", name) == 0);
    bora_writer *writer =
        bora_test_writer(node, name, &sensor_msgs_msg_Imu_type, bora_ros_qos_latched());
    sensor_msgs_msg_Imu imu = {0};
    for (imu.header.stamp.sec = 1; imu.header.stamp.sec <= 2; imu.header.stamp.sec++)
        EXPECT(sensor_msgs_msg_Imu_write(writer, &imu) == 0);
    EXPECT(bora_writer_wait_acknowledged(writer, BORA_TEST_PATIENCE) == 0);
    bora_qos late = {.reliability = BORA_RELIABLE, .durability = BORA_TRANSIENT_LOCAL, .depth = 10};
    bora_cyclone_take(bora_cyclone_reader(cyclone, "rt/imu/latched", theirs, late), &imu);
    EXPECT(imu.header.stamp.sec == 2);

    const struct {
        const char *topic;
        bora_qos ours;
        bora_qos theirs;
    } profiles[] = {
        {"rt/plain", bora_ros_qos_default(), {.reliability = BORA_RELIABLE, .depth = 10}},
        {"rt/sensor", bora_ros_qos_sensor(), {.reliability = BORA_BEST_EFFORT, .depth = 5}},
    };
    for (size_t i = 0; i < 2; i++) {
        EXPECT(profiles[i].ours.reliability == profiles[i].theirs.reliability &&
               profiles[i].ours.depth == profiles[i].theirs.depth);
        bora_reader *reader =
            bora_test_reader(node, profiles[i].topic, &sensor_msgs_msg_Imu_type, profiles[i].ours);
        dds_entity_t their_writer =
            bora_cyclone_writer(cyclone, profiles[i].topic, theirs, profiles[i].theirs);
        bora_cyclone_meet_reader(their_writer, reader);
        EXPECT(dds_write(their_writer, &(sensor_msgs_msg_Imu){.orientation.w = 1}) == 0);
        bora_sample_info info;
        imu.orientation.w = 0;
        EXPECT(bora_reader_wait(reader, BORA_TEST_PATIENCE) == 0);
        EXPECT(sensor_msgs_msg_Imu_take(reader, &imu, &info, 1) == 1 && imu.orientation.w == 1);
    }
    sensor_msgs_msg_Imu_free(&imu);
}

int main(void)
{
    node = bora_test_node_open();
    cyclone = bora_cyclone_join(false);
    usual = bora_test_qos(BORA_REPRESENTATION_DEFAULT);
    a_field_appended_to_a_final_type();
    a_field_appended_to_an_appendable_type();
    representations_must_match();
    a_bridge_needs_no_type();
    an_image_is_written_and_read_in_place();
    ros_profiles();
    bora_cyclone_leave();
    bora_test_node_close(node);
    return EXIT_SUCCESS;
}
