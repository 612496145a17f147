/* What an agent counts. One table gives the identifiers, the names and the descriptions. */
#pragma once

// clang-format off
#define BORA_COUNTERS(X) \
    X(NOT_RTPS, "rtps.not_rtps", "dropped: the datagram does not start with an RTPS header") \
    X(BAD_VERSION, "rtps.bad_version", "dropped: the protocol version is not 2.x") \
    X(TRUNCATED, "rtps.truncated", "dropped with the rest of its datagram: a submessage is cut short") \
    X(BAD_SEQUENCE, "rtps.bad_sequence", "dropped with the rest of its datagram: an impossible sequence number or set") \
    X(BAD_INLINE_QOS, "rtps.bad_inline_qos", "dropped with the rest of its datagram: malformed inline QoS") \
    X(BAD_FLAGS, "rtps.bad_flags", "dropped with the rest of its datagram: flags that contradict each other") \
    X(BAD_FRAGMENT, "rtps.bad_fragment", "dropped: a fragment that does not fit its sample") \
    X(BAD_REFERENCE, "rtps.bad_reference", "dropped: a sample that is not where its writer says it is in shared memory") \
    X(UNKNOWN_SUBMESSAGE, "rtps.unknown_submessage", "skipped: a vendor's own or a later version's submessage") \
    X(UNMATCHED, "rtps.unmatched", "ignored: a submessage from or for no matched endpoint") \
    X(STALE, "rtps.stale", "ignored: a heartbeat or acknowledgement older than one already seen") \
    X(HANDED_OVER, "worker.handed_over", "submessages passed to their topic's home worker") \
    X(HANDOVER_FULL, "worker.handover_full", "dropped: the home worker is not keeping up") \
    X(CONTROL_FULL, "worker.control_full", "dropped: control is not keeping up with discovery traffic") \
    X(PARKED, "worker.parked", "submessages set aside until control provided memory") \
    X(NO_MEMORY, "worker.no_memory", "dropped: control did not provide memory in time") \
    X(PORT_STUCK, "worker.port_stuck", "dropped: datagrams that the port refused for 100 ms") \
    X(PORT_BUSY, "worker.port_busy", "not sent: a reply or announcement that met a full port") \
    X(STALLS, "worker.stalls", "times a worker went over 500 ms without polling") \
    X(CLAIMS, "worker.claims", "times a writing thread transmitted for a sleeping worker") \
    X(LED, "worker.led", "times a waiting thread received for a sleeping worker") \
    X(CALLBACK_OVERRUNS, "worker.callback_overruns", "times inline callbacks held a worker for over 1 ms") \
    X(COPIED, "reader.copied", "samples copied because their receive buffer could not be kept") \
    X(DELIVERED, "reader.delivered", "samples given to a reader") \
    X(DUPLICATE, "reader.duplicate", "ignored: a sample that was received or passed over before") \
    X(LOST, "reader.lost", "samples that never reached a reader") \
    X(EVICTED, "reader.evicted", "samples replaced by newer ones under keep last") \
    X(READER_FULL, "reader.full", "refused: the reader holds max_samples; reliable data is offered again") \
    X(REORDER_FULL, "reader.reorder_full", "dropped, to be asked for again: too much is waiting for a missing sample") \
    X(BAD_PAYLOAD, "reader.bad_payload", "rejected: the payload is no value of the reader's type") \
    X(NOT_UNDERSTOOD, "reader.not_understood", "rejected: inline QoS that must be understood and is not") \
    X(TOO_LARGE, "reader.too_large", "rejected: the sample is over the size limit") \
    X(FILTERED, "reader.filtered", "ignored: the content filter does not pass the sample") \
    X(TOO_SOON, "reader.too_soon", "ignored: the time-based filter does not pass the sample") \
    X(NOT_OWNER, "reader.not_owner", "ignored: a stronger writer owns the instance") \
    X(SUPERSEDED, "reader.superseded", "ignored: the instance has had a later source timestamp") \
    X(EXPIRED, "reader.expired", "ignored: the sample's lifespan was over before it could be delivered") \
    X(UNKNOWN_INSTANCE, "reader.unknown_instance", "ignored: the end of an instance that the reader does not have") \
    X(NO_VALUE, "reader.no_value", "ignored: a DATA with neither value nor status, or a status that an untyped reader did not ask for") \
    X(INCOMPLETE_SET, "reader.incomplete_set", "lost: the sample's coherent set could not be had whole") \
    X(SENT, "writer.sent", "samples transmitted for the first time") \
    X(REPLACED, "writer.replaced", "unsent samples replaced by newer ones under keep last") \
    X(REPAIRS, "writer.repairs", "samples or fragments sent again") \
    X(GAPS, "writer.gaps", "GAP submessages sent") \
    X(REPAIRS_CAPPED, "writer.repairs_capped", "refused for now: requests from a reader that keeps asking and never makes progress") \
    X(REFUSED, "writer.refused", "writes that failed because the writer was full") \
    X(UNCONVERTIBLE, "writer.unconvertible", "not sent to a reader: its stack's encoding cannot hold the value") \
    X(BAD_ACKNACK, "writer.bad_acknack", "ignored: an acknowledgement of samples that were never written") \
    X(ABANDONED, "writer.abandoned", "samples still unsent or unacknowledged when their writer's linger ran out") \
    X(BAD_ANNOUNCEMENT, "discovery.bad_announcement", "dropped: a malformed announcement") \
    X(OTHER_DOMAIN, "discovery.other_domain", "ignored: an announcement for another domain or domain tag") \
    X(OVER_LIMIT, "discovery.over_limit", "refused: an announcement past a limit, or memory ran out") \
    X(UNVERIFIED_DATA, "discovery.unverified_data", "ignored, to be asked for again: from a participant that has not yet answered") \
    X(UNVERIFIED_REPLY, "discovery.unverified_reply", "not sent: a participant that has not answered has had its share") \
    X(TYPE_REQUESTS, "discovery.type_requests", "requests for types whose identifiers are not ours") \
    X(MATCHED_BY_NAME, "discovery.matched_by_name", "matches made by type name alone, for want of type information") \
    X(LEASES_EXPIRED, "discovery.leases_expired", "participants removed because they fell silent") \
    X(REREADS, "discovery.audits", "times that a peer's announcements were read again") \
    X(LISTENER_OVERRUNS, "dispatcher.overruns", "times a listener held the dispatcher for 100 ms or more") \
    X(CAPTURE_FULL, "capture.full", "dropped from a capture only: its viewer is not keeping up") \
    X(LOG_FULL, "log.full", "dropped: log lines that came faster than they were written")
// clang-format on

enum bora_counter_id {
#define X(id, name, description) BORA_COUNT_##id,
    BORA_COUNTERS(X)
#undef X
    BORA_COUNTER_COUNT
};

/* The ranges of that table which each reader, and each writer, also keeps for itself. */
#define BORA_FIRST_READER_COUNTER BORA_COUNT_DELIVERED
#define BORA_READER_COUNTERS (BORA_COUNT_SENT - BORA_FIRST_READER_COUNTER)
#define BORA_FIRST_WRITER_COUNTER (BORA_COUNT_SENT + 1)
#define BORA_WRITER_COUNTERS (BORA_COUNT_ABANDONED - BORA_FIRST_WRITER_COUNTER)
