/* bora-cdr-bench: times Bora's generated serialisers against Cyclone DDS's, in one process, on the
 * same structs. Exits with 1 if a ratio misses its target. */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/common/clock.h"
#include "tests/types/support/cyclone_codec.h"
#include "types.h"

#define BATCH_SECONDS 0.001
#define BATCHES 301
#define PAGE 4096
#define JOINTS 12
#define PIXELS (640 * 480 * 3)
#define POINTS 10000

/* Where both sides spend all their time in one memcpy(), only noise tells them apart. */
#define TIE 0.97

extern const dds_topic_descriptor_t bench_Sensor_desc, bench_KeyedSeq_desc, bench_Odometry_desc,
    bench_Joints_desc, bench_Image_desc, bench_Cloud_desc, bench_Humanoid_desc;

struct subject {
    const char *name;
    const bora_type *ours;
    const dds_topic_descriptor_t *theirs;
    const void *sample;
    double target;
};

/* Both sides use the same memory, so that neither gains from where it lies. */
struct trial {
    const struct subject *subject;
    struct ddsi_sertype_default codec;
    bora_representation representation;
    uint32_t version;
    uint8_t *payload;
    size_t size;
    void *decoded;
};

typedef bool step(struct trial *trial);

static bool bora_encodes(struct trial *t)
{
    uint8_t hash[BORA_KEY_HASH_SIZE];
    size_t size = t->subject->ours->measure(t->subject->sample, t->representation);
    t->subject->ours->encode(t->subject->sample, t->representation, t->payload, size, hash);
    return size == t->size;
}

static bool cyclone_encodes(struct trial *t)
{
    dds_ostream_t out = {t->payload + 4, (uint32_t)t->size + PAGE, 0, t->version};
    return dds_stream_write_sample(&out, t->subject->sample, &t->codec);
}

static bool bora_decodes(struct trial *t)
{
    uint8_t hash[BORA_KEY_HASH_SIZE];
    return t->subject->ours->check(t->payload, t->size, hash) == 0 &&
           t->subject->ours->decode(t->payload, t->size, t->decoded) == 0;
}

static bool cyclone_decodes(struct trial *t)
{
    return bora_cyclone_decode(&t->codec, t->version, t->payload + 4, (uint32_t)t->size - 4,
                               t->decoded);
}

static double seconds_each(step *run, struct trial *trial, unsigned count)
{
    int64_t start = bora_bench_now();
    for (unsigned i = 0; i < count; i++) {
        if (!run(trial))
            errx(2, "%s was refused", trial->subject->name);
    }
    return (double)(bora_bench_now() - start) / BORA_SECOND / count;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The two take turns, so that both meet the same noise. Prints their median batches. */
static bool compare(step *ours, step *theirs, struct trial *trial)
{
    step *sides[] = {ours, theirs};
    double times[2][BATCHES];
    unsigned counts[2];
    for (size_t side = 0; side < 2; side++)
        counts[side] = (unsigned)ceil(BATCH_SECONDS / seconds_each(sides[side], trial, 200));
    for (size_t i = 0; i < BATCHES; i++) {
        for (size_t side = 0; side < 2; side++)
            times[side][i] = seconds_each(sides[side], trial, counts[side]);
    }
    for (size_t side = 0; side < 2; side++)
        qsort(times[side], BATCHES, sizeof(double), by_value);
    double ratio = times[1][BATCHES / 2] / times[0][BATCHES / 2];
    printf(" %9.1f %9.1f %6.2f", times[0][BATCHES / 2] * 1e9, times[1][BATCHES / 2] * 1e9, ratio);
    return ratio >= trial->subject->target;
}

static bool measure(const struct subject *subject, uint32_t version)
{
    struct trial trial = {
        .subject = subject,
        .representation = version == 1 ? BORA_XCDR1 : BORA_XCDR2,
        .version = version,
        .decoded = calloc(1, subject->ours->sample_size),
    };
    bora_cyclone_codec_init(&trial.codec, subject->theirs);
    trial.size = subject->ours->measure(subject->sample, trial.representation);
    uint8_t *block = malloc(trial.size + 2 * PAGE);
    if (!block || !trial.decoded)
        errx(2, "out of memory");
    trial.payload = block + 4; /* the body is 8-byte aligned, as Cyclone needs */

    printf("%-9s %4u %7zu", subject->name, version, trial.size);
    bool met = compare(bora_encodes, cyclone_encodes, &trial);
    met &= compare(bora_decodes, cyclone_decodes, &trial);
    printf(" %6.2f%s\n", subject->target, met ? "" : " missed");

    if (subject->ours->release)
        subject->ours->release(trial.decoded);
    free(trial.decoded);
    free(block);
    bora_cyclone_codec_fini(&trial.codec);
    return met;
}

int main(void)
{
    static uint8_t pixels[PIXELS];
    static bench_Vector points[POINTS];
    static double reals[JOINTS];
    static char *names[JOINTS];
    memset(pixels, 1, sizeof pixels);
    memset(points, 1, sizeof points);
    for (size_t i = 0; i < JOINTS; i++)
        names[i] = "left_shoulder_pitch";
    const bench_Stamped head = {.frame_id = "base_link"};
    const dds_sequence_double list = {._length = JOINTS, ._buffer = reals};

#define SUBJECT(type, target, ...)                                                               \
    {                                                                                            \
#type, &bench_##type##_type, &bench_##type##_desc, &(bench_##type){__VA_ARGS__ }, target \
    }
    const struct subject subjects[] = {
        SUBJECT(Sensor, 1, .status = 1),
        SUBJECT(KeyedSeq, 1, .baggage = {._length = 52, ._buffer = pixels}),
        SUBJECT(Odometry, 1, .head = head, .child_frame_id = "odom"),
        SUBJECT(Joints, 1, head, {._length = JOINTS, ._buffer = names}, list, list, list),
        SUBJECT(Cloud, 1, head, {._length = POINTS, ._buffer = points}),
        SUBJECT(Image, TIE, head, .encoding = "rgb8",
                .data = {._length = PIXELS, ._buffer = pixels}),
        SUBJECT(Humanoid, 3, .tick = 1),
    };
    printf("%22s %26s %26s\n", "", "encode, ns", "decode, ns");
    printf("%-9s %4s %7s %9s %9s %6s %9s %9s %6s %6s\n", "type", "XCDR", "bytes", "Bora", "Cyclone",
           "ratio", "Bora", "Cyclone", "ratio", "target");
    bool met = true;
    for (size_t i = 0; i < sizeof subjects / sizeof *subjects; i++) {
        for (uint32_t version = 1; version <= 2; version++)
            met &= measure(&subjects[i], version);
    }
    return met ? EXIT_SUCCESS : EXIT_FAILURE;
}
