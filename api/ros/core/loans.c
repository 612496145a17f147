#include "api/ros/core/loans.h"

#include <bora/cdr/base.h>
#include <stdlib.h>

#include "api/ros/core/error.h"

struct bora_ros_loan {
    struct bora_ros_loan *next;
    void *message;
    bora_loan sample; /* a reader's */
    void *copy;       /* room for a message, once that has been needed */
};

static void push(struct bora_ros_loans *loans, struct bora_ros_loan **list,
                 struct bora_ros_loan *loan)
{
    pthread_mutex_lock(&loans->lock);
    loan->next = *list;
    *list = loan;
    pthread_mutex_unlock(&loans->lock);
}

/* Unlinks the loan of that message, or with NULL the first. */
static struct bora_ros_loan *pop(struct bora_ros_loans *loans, struct bora_ros_loan **list,
                                 const void *message)
{
    pthread_mutex_lock(&loans->lock);
    while (*list && message && (*list)->message != message)
        list = &(*list)->next;
    struct bora_ros_loan *loan = *list;
    if (loan)
        *list = loan->next;
    pthread_mutex_unlock(&loans->lock);
    return loan;
}

static struct bora_ros_loan *new_loan(struct bora_ros_loans *loans)
{
    struct bora_ros_loan *loan = pop(loans, &loans->spare, NULL);
    return loan ? loan : calloc(1, sizeof *loan);
}

int bora_ros_loan_for_writing(struct bora_ros_loans *loans, struct bora_ros_endpoint *endpoint,
                              void **message)
{
    struct bora_ros_loan *loan = new_loan(loans);
    if (!loan)
        return bora_ros_out_of_memory();
    void *payload;
    int result =
        bora_writer_loan(endpoint->writer, bora_ros_in_place_room(endpoint->type->plan), &payload);
    if (result == 0)
        *message = loan->message = (uint8_t *)payload + BORA_CDR_HEADER_SIZE;
    push(loans, result == 0 ? &loans->out : &loans->spare, loan);
    return bora_ros_check(result);
}

static int find_message(struct bora_ros_loan *loan, const struct bora_ros_plan *plan)
{
    const bora_loan *sample = &loan->sample;
    if ((loan->message = (void *)bora_ros_message_in_place(plan, sample->payload, sample->size)))
        return 1;
    if (!loan->copy && !(loan->copy = calloc(1, plan->message_size)))
        return bora_ros_out_of_memory();
    loan->message = loan->copy;
    int result = bora_ros_decode(plan, NULL, sample->payload, sample->size, loan->copy);
    return result < 0 ? bora_ros_fail(result, "a message could not be decoded") : 1;
}

int bora_ros_loan_for_reading(struct bora_ros_loans *loans, struct bora_ros_endpoint *endpoint,
                              void **message, bora_sample_info *info)
{
    struct bora_ros_loan *loan = new_loan(loans);
    if (!loan)
        return bora_ros_out_of_memory();
    int result = bora_ros_endpoint_take(endpoint, &loan->sample);
    if (result > 0 && (result = find_message(loan, endpoint->type->plan)) < 0)
        bora_return_loans(endpoint->reader, &loan->sample, 1);
    if (result > 0) {
        *message = loan->message;
        *info = loan->sample.info;
    }
    push(loans, result > 0 ? &loans->out : &loans->spare, loan);
    return result;
}

int bora_ros_loan_end(struct bora_ros_loans *loans, struct bora_ros_endpoint *endpoint,
                      void *message, bool publish)
{
    struct bora_ros_loan *loan = pop(loans, &loans->out, message);
    if (!loan)
        return bora_ros_fail(-ENOENT, "that message is not on loan");
    int result = 0;
    if (endpoint->reader) {
        bora_return_loans(endpoint->reader, &loan->sample, 1);
    } else {
        void *payload = (uint8_t *)message - BORA_CDR_HEADER_SIZE;
        if (publish) {
            size_t size = bora_ros_finish_in_place(endpoint->type->plan, payload);
            result = bora_ros_check(
                bora_writer_commit(endpoint->writer, payload, size, BORA_TIMESTAMP_NOW));
        }
        if (!publish || result < 0)
            bora_writer_cancel(endpoint->writer, payload);
    }
    push(loans, &loans->spare, loan);
    return result;
}

void bora_ros_loans_free(struct bora_ros_loans *loans, struct bora_ros_endpoint *endpoint)
{
    while (loans->out)
        bora_ros_loan_end(loans, endpoint, loans->out->message, false);
    for (struct bora_ros_loan *loan; (loan = pop(loans, &loans->spare, NULL));) {
        free(loan->copy);
        free(loan);
    }
}
