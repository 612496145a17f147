#include "tests/unit/pmd/random.h"
#include "tests/unit/pmd/rig.h"

Test(checksum, agrees_with_rfc_1071_example)
{
    const uint8_t bytes[] = {0x00, 0x01, 0xf2, 0x03, 0xf4, 0xf5, 0xf6, 0xf7};
    cr_assert_eq(bora_checksum_sum(bytes, sizeof bytes), 0xddf2);
}

Test(checksum, agrees_with_the_plain_sum_at_any_size_and_alignment)
{
    static uint8_t bytes[UINT16_MAX + 8];
    unsigned seed = 1;
    for (unsigned round = 0; round < 3000; round++) {
        size_t size = round < 2900 ? round % 300 : UINT16_MAX - random_below(&seed, 100);
        uint8_t *start = bytes + random_below(&seed, 8);
        /* All ones make the most carries. */
        memset(start, 0xff, size);
        random_fill(&seed, start, round % 3 ? size : size / 16);
        cr_assert_eq(bora_checksum_finish(bora_checksum_sum(start, size)),
                     plain_checksum(start, size, 0), "round %u", round);
    }
}

Test(checksum, sent_frames_verify_at_every_size, .init = rig_open, .fini = rig_close)
{
    unsigned seed = 2;
    uint8_t payload[1472];
    for (uint32_t size = 0; size <= sizeof payload; size++) {
        struct frame frame;
        random_fill(&seed, payload, size);
        cr_assert_eq(rig_send(GROUP_IP, payload, size, &frame), BORA_ROUTE_READY);
        cr_assert(bora_net_get_mac(frame.bytes) == 0x01005e7f0001 &&
                      bora_net_get16(frame.bytes + IP_AT + 2) == 28 + size &&
                      bora_net_get16(frame.bytes + IP_AT + 6) == 0x4000 &&
                      bora_net_get16(frame.bytes + PAYLOAD_AT + 4) == 8 + size &&
                      !plain_checksum(frame.bytes + IP_AT, 20, 0) &&
                      !plain_udp_checksum(OWN_IP, GROUP_IP, frame.bytes + PAYLOAD_AT, 8 + size),
                  "size %u", size);
    }
}

Test(checksum, zero_is_sent_as_all_ones, .init = rig_open, .fini = rig_close)
{
    struct frame frame;
    uint8_t payload[2] = {0};
    rig_send(GROUP_IP, payload, 2, &frame);
    /* A payload equal to the checksum without it brings the sum to zero. */
    memcpy(payload, frame.bytes + PAYLOAD_AT + 6, 2);
    rig_send(GROUP_IP, payload, 2, &frame);
    cr_assert_eq(bora_net_get16(frame.bytes + PAYLOAD_AT + 6), 0xffff);
}
