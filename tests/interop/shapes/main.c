#include "tests/interop/shapes/shapes.h"

int main(int argc, char **argv)
{
    static struct options options;
    bora_topic *topics[MAX_TOPICS];
    parse_options(argc, argv, &options);
    bora_participant *participant = session_open(&options, topics);
    (options.publisher ? publish : subscribe)(&options, participant, topics);
    session_close();
    say("Done.");
    return 0;
}
