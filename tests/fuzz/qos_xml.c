/* Any text as a document of QoS profiles. It is refused with its line, or else gives QoS. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/cxx/qos_xml/profiles.h"
#include "tests/fuzz/fuzzer.h"

/* Most changes of bytes only spoil the XML. So half of the time, this copies one line over another,
 * or one value over another. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    if (seed % 2 || size == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    bool is_line = seed % 4;
    const char *starts = is_line ? "\n" : "\">", *ends = is_line ? "\n" : "\"<";
    size_t from[2], to[2];
    for (int i = 0; i < 2; i++) {
        for (from[i] = rand_r(&seed) % size; from[i] > 0 && !strchr(starts, data[from[i] - 1]);)
            from[i]--;
        for (to[i] = from[i]; to[i] < size && !strchr(ends, data[to[i]]);)
            to[i]++;
    }
    uint8_t piece[256];
    size_t length = to[1] - from[1], rest = size - to[0];
    if (length > sizeof piece || from[0] + length + rest > max_size)
        return size;
    memcpy(piece, data + from[1], length);
    memmove(data + from[0] + length, data + to[0], rest);
    memcpy(data + from[0], piece, length);
    return from[0] + length + rest;
}

static void require_cause(int result, const struct bora_xml_error *error)
{
    char cause;
    BORA_FUZZ_REQUIRE(result == 0 || sscanf(error->text, "XML text:%*u: %c", &cause) == 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const ids[] = {"", "backup", "Mixed", "Common::Base::strong", "log/motor"};
    if (size == 0 || *data != '<') /* anything else would name a file */
        return 0;
    char *text = strndup((const char *)data, size);
    struct bora_qos_profiles *profiles = NULL;
    struct bora_xml_error error;
    require_cause(bora_qos_profiles_load(text, "", &profiles, &error), &error);
    free(text);
    if (!profiles)
        return 0;
    for (enum bora_qos_xml_kind kind = 0; kind < BORA_QOS_XML_KINDS; kind++) {
        for (size_t i = 0; i < sizeof ids / sizeof *ids; i++) {
            struct bora_qos_xml found = {0};
            require_cause(bora_qos_profiles_get(profiles, kind, ids[i], &found, &error), &error);
            bora_qos_xml_release(&found);
        }
    }
    bora_qos_profiles_free(profiles);
    return 0;
}
