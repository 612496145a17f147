#include "api/ros/core/serialiser.h"

#include <bora/cdr/reader.h>
#include <bora/cdr/writer.h>

static bool is_packed(const struct bora_ros_plan *plan, const struct bora_ros_step *step)
{
    return step->sequence && step->element == BORA_ROS_BOOL && plan->language->packed_bools;
}

static bool put_message(bora_cdr_writer *out, const struct bora_ros_plan *plan,
                        const uint8_t *message);

/* ROS 2 sends each UTF-16 code unit of a wide string in 4 bytes, with no terminator. */
static bool put_string(bora_cdr_writer *out, const struct bora_ros_plan *plan,
                       const struct bora_ros_step *step, const void *string)
{
    bool wide = step->element == BORA_ROS_WSTRING;
    size_t length;
    const void *text = plan->language->text(string, wide, &length);
    BORA_TRY(length <= step->string_bound && length < INT32_MAX && (text || length == 0));
    if (!wide) {
        bora_cdr_put_uint(out, 4, (uint32_t)length + 1);
        bora_cdr_put_elements(out, 1, text, length);
        bora_cdr_put_uint(out, 1, 0);
        return true;
    }
    bora_cdr_put_uint(out, 4, (uint32_t)length);
    for (size_t i = 0; i < length; i++)
        bora_cdr_put_uint(out, 4, ((const uint16_t *)text)[i]);
    return true;
}

static bool put_field(bora_cdr_writer *out, const struct bora_ros_plan *plan,
                      const struct bora_ros_step *step, const void *field)
{
    const void *elements = field;
    size_t count = step->count;
    if (step->sequence) {
        count = plan->language->sequence(step->member, field, &elements);
        BORA_TRY(count <= step->count);
        bora_cdr_put_uint(out, 4, (uint32_t)count);
    }
    if (is_packed(plan, step)) {
        for (size_t i = 0; i < count; i++) {
            bool value;
            step->member->fetch_function(field, i, &value);
            bora_cdr_put_uint(out, 1, value);
        }
        return true;
    }
    if (step->whole_alignment)
        return bora_cdr_put_elements(out, step->whole_alignment, elements,
                                     count * step->element_size);
    BORA_TRY(elements || count == 0);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *element = (const uint8_t *)elements + i * step->element_size;
        if (step->element == BORA_ROS_BOOL)
            bora_cdr_put_uint(out, 1, *element != 0);
        else if (step->element == BORA_ROS_MESSAGE)
            BORA_TRY(put_message(out, step->nested, element));
        else
            BORA_TRY(put_string(out, plan, step, element));
    }
    return true;
}

static bool put_message(bora_cdr_writer *out, const struct bora_ros_plan *plan,
                        const uint8_t *message)
{
    for (size_t i = 0; i < plan->step_count;) {
        const struct bora_ros_step *step = &plan->steps[i];
        if (step->run_steps)
            bora_cdr_put(out, step->whole_alignment, message + step->offset, step->run_size);
        else
            BORA_TRY(put_field(out, plan, step, message + step->offset));
        i += step->run_steps ? step->run_steps : 1;
    }
    return true;
}

static bool put_payload(bora_cdr_writer *out, const struct bora_ros_plan *plan,
                        const struct bora_ros_call_header *header, const void *message)
{
    if (header)
        bora_cdr_put(out, 8, header, sizeof *header);
    return put_message(out, plan, message);
}

size_t bora_ros_measure(const struct bora_ros_plan *plan, const struct bora_ros_call_header *header,
                        const void *message)
{
    bora_cdr_writer out = bora_cdr_measuring(false, false);
    return put_payload(&out, plan, header, message) ? bora_cdr_measured(&out) : 0;
}

void bora_ros_encode(const struct bora_ros_plan *plan, const struct bora_ros_call_header *header,
                     const void *message, void *payload, size_t size)
{
    bora_cdr_writer out = bora_cdr_writing(false, payload, size);
    put_payload(&out, plan, header, message);
    bora_cdr_written(&out, BORA_CDR_FINAL);
}

/* In the functions that read, the place to fill is NULL when they only validate. */

static bool get_message(bora_cdr_reader *in, const struct bora_ros_plan *plan, uint8_t *message);

static bool allocated(bora_cdr_reader *in, bool succeeded)
{
    in->out_of_memory = !succeeded;
    return succeeded;
}

static bool get_whole(bora_cdr_reader *in, size_t alignment, void *to, size_t size)
{
    return to ? bora_cdr_get(in, alignment, to, size, alignment)
              : bora_cdr_skip_elements(in, alignment, size);
}

static bool get_string(bora_cdr_reader *in, const struct bora_ros_plan *plan, uint32_t bound,
                       void *string)
{
    size_t size = bora_cdr_skip_string(in, bound);
    BORA_TRY(size);
    const char *text = (const char *)bora_cdr_skipped(in, size);
    return !string || allocated(in, plan->language->set_string(string, text, size - 1));
}

static bool get_wstring(bora_cdr_reader *in, const struct bora_ros_plan *plan, uint32_t bound,
                        void *string)
{
    uint32_t length = 0;
    uint16_t *units = NULL;
    BORA_TRY(bora_cdr_get_length(in, bound, &length) && length <= (in->end - in->at) / 4);
    BORA_TRY(!string || allocated(in, plan->language->resize_wstring(string, length, &units)));
    for (uint32_t i = 0, unit = 0; i < length; i++) {
        BORA_TRY(bora_cdr_get_uint(in, 4, &unit) && unit <= UINT16_MAX);
        if (units)
            units[i] = (uint16_t)unit;
    }
    return true;
}

static bool get_field(bora_cdr_reader *in, const struct bora_ros_plan *plan,
                      const struct bora_ros_step *step, void *field)
{
    void *elements = field;
    uint32_t count = step->count;
    if (step->sequence) {
        BORA_TRY(bora_cdr_get_length(in, step->count, &count) && count <= in->end - in->at);
        BORA_TRY(!field ||
                 allocated(in, plan->language->resize(step->member, field, count, &elements)));
    }
    if (step->element == BORA_ROS_BOOL) {
        BORA_TRY(bora_cdr_get_bools(in, elements, count));
        for (size_t i = 0; field && is_packed(plan, step) && i < count; i++)
            step->member->assign_function(field, i, &(bool){bora_cdr_skipped(in, count)[i]});
        return true;
    }
    if (step->element == BORA_ROS_NUMBER || (step->whole_alignment && !in->swap))
        return get_whole(in, step->whole_alignment, elements, count * step->element_size);
    for (size_t i = 0; i < count; i++) {
        uint8_t *element = elements ? (uint8_t *)elements + i * step->element_size : NULL;
        if (step->element == BORA_ROS_MESSAGE)
            BORA_TRY(get_message(in, step->nested, element));
        else if (step->element == BORA_ROS_STRING)
            BORA_TRY(get_string(in, plan, step->string_bound, element));
        else
            BORA_TRY(get_wstring(in, plan, step->string_bound, element));
    }
    return true;
}

static bool get_message(bora_cdr_reader *in, const struct bora_ros_plan *plan, uint8_t *message)
{
    for (size_t i = 0; i < plan->step_count;) {
        const struct bora_ros_step *step = &plan->steps[i];
        uint8_t *field = message ? message + step->offset : NULL;
        bool whole = step->run_steps && !in->swap;
        BORA_TRY(whole ? get_whole(in, step->whole_alignment, field, step->run_size)
                       : get_field(in, plan, step, field));
        i += whole ? step->run_steps : 1;
    }
    return true;
}

static bool begin(bora_cdr_reader *in, const void *payload, size_t size,
                  struct bora_ros_call_header *header)
{
    return bora_cdr_begin(in, payload, size, BORA_CDR_FINAL, false) && !in->xcdr2 &&
           (!header || bora_cdr_get(in, 8, header, sizeof *header, 8));
}

int bora_ros_decode(const struct bora_ros_plan *plan, struct bora_ros_call_header *header,
                    const void *payload, size_t size, void *message)
{
    bora_cdr_reader in = {0};
    if (begin(&in, payload, size, header) && get_message(&in, plan, message))
        return 0;
    return in.out_of_memory ? -ENOMEM : -EBADMSG;
}

bool bora_ros_peek_header(const void *payload, size_t size, struct bora_ros_call_header *header)
{
    bora_cdr_reader in;
    return begin(&in, payload, size, header);
}

size_t bora_ros_in_place_room(const struct bora_ros_plan *plan)
{
    return BORA_CDR_HEADER_SIZE + bora_cdr_align(plan->message_size, 4, false);
}

size_t bora_ros_finish_in_place(const struct bora_ros_plan *plan, void *payload)
{
    bora_cdr_writer out = {.body = (uint8_t *)payload + BORA_CDR_HEADER_SIZE};
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct bora_ros_step *step = &plan->steps[i];
        memset(out.body + out.at, 0, step->offset - out.at);
        out.at = step->offset + step->count * step->element_size;
        /* A lent message starts with old bytes, and a bool that was not set would be refused. */
        for (size_t at = step->offset; step->element == BORA_ROS_BOOL && at < out.at; at++)
            out.body[at] = out.body[at] != 0;
    }
    memset(out.body + out.at, 0, -out.at & 3);
    bora_cdr_written(&out, BORA_CDR_FINAL);
    return bora_cdr_measured(&out);
}

const void *bora_ros_message_in_place(const struct bora_ros_plan *plan, const void *payload,
                                      size_t size)
{
    bora_cdr_reader in;
    bool usable = begin(&in, payload, size, NULL) && !in.swap && (uintptr_t)in.body % 8 == 0 &&
                  size - BORA_CDR_HEADER_SIZE >= plan->message_size;
    return usable ? in.body : NULL;
}
