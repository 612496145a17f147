/* That the end of an instance reaches that instance, and no other. */
#include "tests/policies/harness.h"

static void end_instances(enum form form, bora_representation representation)
{
    new_topic(form);
    struct end *writer =
        open_end(sender, true, LOSSLESS(.representation = representation, .no_autodispose = true));
    struct end *reader = open_end(receiver, false, LOSSLESS());
    meet(writer, reader, 1);
    act(writer, REGISTER, 4);
    play(writer, "1=1 2=2 3=3");
    expect(reader, "1=1 2=2 3=3");
    play(writer, "2D 3U");
    expect(reader, "2D 3U");
    play(writer, "2=5");
    expect(reader, "2=5");
    /* Fast DDS sends and reads only the hash, which names nothing to a reader without a sample. */
    if (sender != &fastdds && receiver != &fastdds) {
        play(writer, "4D");
        expect(reader, "4D");
    }
}

void test_keys(void)
{
    end_instances(FINAL, BORA_XCDR1);
    if (sender == &fastdds || receiver == &fastdds) { /* version 2.9 has no XCDR2 */
        end_instances(SHAPE, BORA_XCDR1);
        return;
    }
    for (enum form form = SHAPE; form <= MUTABLE; form++)
        end_instances(form, BORA_XCDR2);
}

/* One datagram may reach readers of every stack, so one form of the key must suit them all. */
void test_mixed_readers(void)
{
    cyclone.join();
    new_topic(FINAL);
    struct end *writer = open_end(&bora, true, LOSSLESS(.no_autodispose = true));
    struct end *readers[] = {open_end(&fastdds, false, LOSSLESS()),
                             open_end(&cyclone, false, LOSSLESS())};
    AWAIT(tally(writer).matched == 2);
    for (int step = 0; step < 2; step++) {
        const char *words = step ? "1D 2U" : "1=1 2=2";
        play(writer, words);
        expect(readers[0], words);
        expect(readers[1], words);
    }
    close_all();
    cyclone.leave();
}

void test_writer_lifecycle(void)
{
    for (int keeps = 0; keeps <= 1; keeps++) {
        struct pair pair = open_pair(LOSSLESS(.no_autodispose = keeps), LOSSLESS());
        play(pair.writer, "1=1 2=2");
        expect(pair.reader, "1=1 2=2");
        play(pair.writer, "1U");
        expect(pair.reader, keeps ? "1U" : "1D");
        close_end(pair.writer);
        AWAIT(tally(pair.reader).matched == 0);
        /* Fast DDS makes no entry for a writer that goes, and its own dispose nothing as they do.
         */
        expect(pair.reader, !keeps && sender != &fastdds ? "2D" : receiver == &fastdds ? "" : "2U");
    }
}
