#include "engine/wire/process.h"

#include <inttypes.h>
#include <stdio.h>

enum field {
    HOST,
    NAME,
    ID,
    FIELDS
};

/* Cyclone DDS's, Connext's and Fast DDS's. Bora sends the first, which other tools show too. */
static const char *const property_names[FIELDS][3] = {
    [HOST] = {"__Hostname", "dds.sys_info.hostname", "fastdds.physical_data.host"},
    [NAME] = {"__ProcessName", "dds.sys_info.executable_filepath", "fastdds.application.id"},
    [ID] = {"__Pid", "dds.sys_info.process_id", "fastdds.physical_data.process"},
};

static bool is_named(enum field field, const char *name)
{
    for (size_t i = 0; i < BORA_LENGTH(property_names[field]); i++)
        if (strcmp(name, property_names[field][i]) == 0)
            return true;
    return false;
}

bool bora_process_decode(const struct bora_parameter *properties, struct bora_process *process)
{
    size_t offset = 4; /* past the count */
    size_t count = 0, as_ours = 0;
    for (const char *name, *value; (name = bora_parameter_string(properties, &offset)) &&
                                   (value = bora_parameter_string(properties, &offset));) {
        as_ours += count < FIELDS && strcmp(name, property_names[count][0]) == 0;
        count++;
        const char *slash = strrchr(value, '/');
        if (is_named(HOST, name)) /* Fast DDS adds a colon and a number */
            snprintf(process->host, sizeof process->host, "%.*s", (int)strcspn(value, ":"), value);
        else if (is_named(NAME, name))
            snprintf(process->name, sizeof process->name, "%s", slash ? slash + 1 : value);
        else if (is_named(ID, name))
            process->id = (uint32_t)strtoul(value, NULL, 10);
    }
    return count == FIELDS && as_ours == FIELDS;
}

void bora_process_encode(struct bora_parameter_builder *builder, const struct bora_process *process)
{
    if (!process->id)
        return;
    char id[16];
    snprintf(id, sizeof id, "%" PRIu32, process->id);
    const char *values[FIELDS] = {[HOST] = process->host, [NAME] = process->name, [ID] = id};
    bora_builder_open(builder, BORA_PID_PROPERTY_LIST);
    bora_builder_word(builder, FIELDS);
    for (enum field field = 0; field < FIELDS; field++) {
        bora_builder_string(builder, property_names[field][0]);
        bora_builder_string(builder, values[field]);
    }
}
