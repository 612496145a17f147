/* One thing that a recorded writer did. A recording is a sequence of these. */
#pragma once

#include <bora/type.h>

/* These values are in files. */
enum cli_event_kind {
    CLI_EVENT_DATA = 0,     /* the bytes are the payload */
    CLI_EVENT_DISPOSED = 1, /* for these two they are the key, if that was sent */
    CLI_EVENT_UNREGISTERED = 2,
    CLI_EVENT_DESCRIBED = 3, /* the writer appeared or changed; they are its saved QoS, and a NUL */
    CLI_EVENT_GONE = 4,
    CLI_EVENT_LOST = 5,    /* `count` samples never reached the recorder */
    CLI_EVENT_DROPPED = 6, /* `count` samples found the recorder's buffer full */
    CLI_EVENT_END,         /* of the recording, and not in files; `count` is 0 if reading failed */
};

struct cli_event {
    enum cli_event_kind kind;
    size_t writer;            /* writers are numbered from 0, in the order of their first events */
    bora_timestamp timestamp; /* when it was received */
    bora_timestamp source_time;
    uint64_t count;                       /* or a sample's sequence number */
    uint8_t key_hash[BORA_KEY_HASH_SIZE]; /* zero if it is not known */
    const uint8_t *bytes;
    size_t size;
};
