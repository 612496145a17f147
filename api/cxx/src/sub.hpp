/* What a reader holds. */
#pragma once

#include "api/cxx/src/domain.hpp"

#include <bora/cxx/sub.hpp>

namespace bora::cxx
{

/* As bora_state bits. */
uint32_t to_states(const dds::sub::status::DataState &state);

class ReaderCore : public EndpointCore<dds::sub::Subscriber>
{
  public:
    ReaderCore(const dds::sub::Subscriber &subscriber, const dds::topic::TopicDescription &of,
               const Policies &initial, Batch *(*create_batch)());
    ~ReaderCore() override;

    void await_own_write() const
    {
        if (last_write)
            last_write->await_own(handle);
    }
    /* Its handle, after that wait. */
    bora_reader *reader() const
    {
        await_own_write();
        return as<bora_reader>();
    }
    /* Null if there are none. `selector` may be null. */
    SharedBatch select(const bora_selector *selector, bool take, uint32_t most);
    /* Has the options call a copy of the filtered topic's function. */
    void use_function(const FilterFunction &function, bora_reader_options &options);

    const bool is_builtin;
    dds::sub::status::DataState filter_state; /* guarded by the tree's lock */
    /* The same as bora_state bits. Relaxed, as it publishes nothing. */
    std::atomic<uint32_t> filter_states{BORA_ANY_STATE};

  private:
    SharedBatch free_batch();
    static bool passes(const bora_loan *sample, void *context) noexcept;

    Batch *(*const create_batch_)();
    /* The reader is one user of each. A release sets each once, and pairs with free_batch(). */
    std::array<std::atomic<Batch *>, 8> batches_{};

    /* These are the worker's, once the reader exists. */
    FilterFunction function_;
    SharedBatch candidate_; /* for the sample that `function_` is given */
};

/* The C API's query condition for a query or read condition of `reader`. */
bora_query_condition *native_query(const dds::sub::Query &query, const ReaderCore &reader);

} // namespace bora::cxx
