#include "api/dcps/take.h"

#include <limits.h>

static inline void describe(const struct bora_sample *sample, bora_sample_info *info)
{
    bora_sample_kind kind = BORA_SAMPLE_DATA;
    if (bora_unlikely(sample->traits & BORA_NOT_ALIVE))
        kind = sample->traits & BORA_DISPOSED ? BORA_SAMPLE_DISPOSED : BORA_SAMPLE_UNREGISTERED;
    bora_guid_store(info->writer.bytes, &sample->writer);
    memcpy(info->key_hash, &sample->key_hash, sizeof info->key_hash);
    info->sequence = sample->sequence;
    info->source_time = sample->source_time;
    info->receive_time = (int64_t)sample->receive_time;
    info->lost = sample->lost;
    info->kind = kind;
    memset(info->reserved, 0, sizeof info->reserved);
}

static inline void lend(const struct bora_sample *sample, bora_loan *loan)
{
    bool has_data = !(sample->traits & BORA_NOT_ALIVE);
    loan->payload = has_data ? sample->payload : NULL;
    loan->size = has_data ? sample->size : 0;
    describe(sample, &loan->info);
}

void bora_call_on_sample(struct bora_data_reader *core, const struct bora_sample *sample)
{
    bora_reader *reader = BORA_CONTAINER(core, bora_reader, core);
    bora_loan loan;
    lend(sample, &loan);
    loan.handle = NULL;
    reader->on_sample(reader, &loan, reader->context);
}

/* A sample that cannot be decoded for want of memory stays in the reader. */
static int take_one(bora_reader *reader, void *into, bora_sample_info *info)
{
    struct bora_sample *sample = bora_reader_history_take(&reader->core.history);
    if (!sample)
        return 0;
    int result = sample->traits & BORA_NOT_ALIVE
                     ? 0
                     : reader->type->decode(sample->payload, sample->size, into);
    if (bora_unlikely(result == -ENOMEM)) {
        bora_reader_history_put_back(&reader->core.history, sample);
        return bora_refuse(result, "out of memory for the sample's strings or sequences");
    }
    if (info)
        describe(sample, info);
    sample->next = NULL;
    bora_data_reader_return(&reader->core, sample);
    return result < 0 ? bora_refuse(result, "the type's decode refused what its check had passed")
                      : 1;
}

int bora_take(bora_reader *reader, void *samples, bora_sample_info *infos, size_t capacity)
{
    if (bora_unlikely(!reader->type->decode))
        return bora_refuse(-EINVAL, "an untyped reader can only take loans");
    if (bora_unlikely(!infos && reader->core.instance_events))
        return bora_refuse(-EINVAL,
                           "with instance_events, only the infos say which samples have data");
    int result = bora_lock_endpoint(&reader->core.lock);
    if (bora_unlikely(result < 0))
        return bora_wait_result(result, NULL);
    size_t count = 0;
    while (count < bora_min(capacity, INT_MAX) &&
           (result = take_one(reader, (char *)samples + count * reader->type->sample_size,
                              infos ? &infos[count] : NULL)) > 0)
        count++;
    pthread_mutex_unlock(&reader->core.lock);
    return count ? (int)count : result;
}

int bora_take_loans(bora_reader *reader, bora_loan *loans, size_t capacity)
{
    int result = bora_lock_endpoint(&reader->core.lock);
    if (bora_unlikely(result < 0))
        return bora_wait_result(result, NULL);
    size_t count = 0;
    for (struct bora_sample *sample; count < bora_min(capacity, INT_MAX) &&
                                     (sample = bora_reader_history_take(&reader->core.history));
         count++) {
        lend(sample, &loans[count]);
        loans[count].handle = sample;
    }
    pthread_mutex_unlock(&reader->core.lock);
    if (count)
        atomic_fetch_add_explicit(&reader->core.loans, count, memory_order_relaxed);
    return (int)count;
}

void bora_return_loans(bora_reader *reader, bora_loan *loans, size_t count)
{
    struct bora_sample *returned = NULL;
    size_t ended = 0;
    for (size_t i = 0; i < count; i++) {
        struct bora_sample *sample = loans[i].handle;
        if (!sample)
            continue;
        loans[i].handle = NULL;
        loans[i].payload = NULL;
        sample->next = returned;
        returned = sample;
        ended++;
    }
    bora_data_reader_return(&reader->core, returned);
    /* Last, and pairs with bora_reader_has_loans(): the reader may be deleted once this is seen. */
    atomic_fetch_sub_explicit(&reader->core.loans, ended, memory_order_release);
}

bool bora_reader_has_loans(const bora_reader *reader)
{
    return atomic_load_explicit(&reader->core.loans, memory_order_acquire) != 0;
}
