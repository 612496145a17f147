#include "api/tools/cli/recording/bag_reader.h"

#include "api/tools/cli/recording/bag_files.h"
#include "api/tools/cli/recording/bag_format.h"
#include "api/tools/cli/recording/ros.h"
#include "api/tools/cli/store/database.h"

#include <inttypes.h>
#include <string.h>

#define MAX_ROW_SIZE (BORA_MAX_PAYLOAD_SIZE + 4096)
#define ZSTD_MAGIC_IN_SQL "x'28b52ffd'"

/* The columns of both queries for events. */
enum {
    WRITER_ID,
    KIND,
    TIMESTAMP,
    SOURCE_TIME,
    COUNT,
    KEY_HASH,
    CHECKSUM,
    DATA,
    SIZE
};

/* %s is the column that holds a payload, or NULL if none is wanted. */
#define RECORDED_EVENTS                                                             \
    "SELECT writer_id, kind, e.timestamp, source_time, count, key_hash, checksum,"  \
    " CASE WHEN NOT chosen(writer_id) THEN NULL WHEN kind THEN e.data ELSE %s END," \
    " length(m.data) FROM bora_events e LEFT JOIN messages m ON m.id = message_id"  \
    " ORDER BY e.timestamp, e.id"
#define PLAIN_EVENTS                                           \
    "SELECT topic_id, 0, timestamp, timestamp, 0, NULL, NULL," \
    " CASE WHEN chosen(topic_id) THEN %s END, length(data) FROM messages m ORDER BY timestamp, id"

/* One of the bag's files, with the writer that each of its ids stands for. */
struct file {
    struct cli_database database;
    int64_t version;
    struct id {
        int64_t id;
        size_t writer;
    } * ids; /* in order */
    size_t id_count;
    const bool *chosen;
};

/* A view will not do, since it could run for ever. */
static bool has_table(struct cli_database *database, const char *name)
{
    char *sql =
        cli_format("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = '%s'", name);
    bool found = cli_database_number(database, sql);
    free(sql);
    return found;
}

static void check_plain_bag(struct cli_database *database)
{
    int64_t schema = has_table(database, "schema")
                         ? cli_database_number(database, "SELECT schema_version FROM schema")
                         : 0;
    if (schema > CLI_ROS_SCHEMA_VERSION)
        cli_database_fail(database,
                          "is from a newer ROS 2: its schema is %" PRId64 ", and this "
                          "Bora reads up to %d",
                          schema, CLI_ROS_SCHEMA_VERSION);
    if (cli_database_number(database,
                            "SELECT substr(data, 1, 4) = " ZSTD_MAGIC_IN_SQL " FROM messages"))
        cli_database_fail(database, "has compressed messages; 'ros2 bag convert' can unpack them");
}

static void open_file(struct file *file, const char *path)
{
    struct cli_database *database = &file->database;
    *file = (struct file){0};
    if (!cli_database_open(database, path, SQLITE_OPEN_READONLY))
        return;
    sqlite3_limit(database->handle, SQLITE_LIMIT_LENGTH, MAX_ROW_SIZE);
    cli_database_run(database, CLI_WAIT_FOR_LOCKS
                     "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON; BEGIN");
    bool is_recording = has_table(database, "bora_format");
    if (is_recording)
        file->version = cli_database_number(database, "SELECT version FROM bora_format");
    if (file->version > CLI_BAG_VERSION)
        cli_database_fail(database,
                          "is from a newer Bora: its format is %" PRId64 ", and this "
                          "one reads up to %d",
                          file->version, CLI_BAG_VERSION);
    if (!has_table(database, "topics") || !has_table(database, "messages"))
        cli_database_fail(database, "is not a recording or a ROS 2 bag: it is some other database");
    if (!is_recording)
        check_plain_bag(database);
    else if (file->version < 1 || !has_table(database, "bora_writers") ||
             !has_table(database, "bora_events"))
        cli_database_fail(database, "is damaged: it lacks some of Bora's tables");
}

/* False after a message. */
static bool close_file(struct file *file)
{
    bool sound = !file->database.error || !cli_fail("%s", file->database.error);
    cli_database_close(&file->database);
    free(file->ids);
    return sound;
}

static void add_writer(struct cli_bag *bag, const struct cli_profile *profile, const char *name)
{
    bag->writers =
        cli_need(reallocarray(bag->writers, bag->writer_count + 1, sizeof *bag->writers));
    bag->writers[bag->writer_count++] =
        (struct cli_recorded_writer){*profile, cli_format("%s", name)};
}

static void load_writers(struct cli_bag *bag, struct cli_database *database)
{
    sqlite3_stmt *row = cli_database_prepare(
        database,
        "SELECT name, topic, type, keyed, type_objects, qos FROM bora_writers ORDER BY id");
    for (struct cli_profile profile; cli_database_next(database, row);) {
        if (cli_profile_restore(&profile, cli_column_text(row, 1), cli_column_text(row, 2),
                                sqlite3_column_int(row, 3), cli_column_bytes(row, 4),
                                cli_column_text(row, 5)))
            add_writer(bag, &profile, cli_column_text(row, 0));
        else
            cli_database_fail(database, "is damaged: the type or QoS of '%s' cannot be read",
                              cli_column_text(row, 1));
    }
}

/* The earliest bags have no profiles. */
static sqlite3_stmt *query_topics(struct cli_database *database)
{
    return cli_database_prepare(
        database, cli_database_number(database, "SELECT 1 FROM pragma_table_info('topics')"
                                                " WHERE name = 'offered_qos_profiles'")
                      ? "SELECT id, name, type, serialization_format, offered_qos_profiles"
                        " FROM topics ORDER BY id"
                      : "SELECT id, name, type, serialization_format, '' FROM topics ORDER BY id");
}

/* The writer of a row of those, or `writer_count`. Each file of a split bag lists its topics. */
static size_t find_topic(const struct cli_bag *bag, sqlite3_stmt *row)
{
    char *topic = cli_topic_from_ros(cli_column_text(row, 1));
    char *type = cli_type_from_ros(cli_column_text(row, 2));
    size_t i = 0;
    while (i < bag->writer_count && (strcmp(bag->writers[i].profile.topic, topic) != 0 ||
                                     strcmp(bag->writers[i].profile.type->name, type) != 0))
        i++;
    free(topic);
    free(type);
    return i;
}

static void load_topics(struct cli_bag *bag, struct cli_database *database)
{
    for (sqlite3_stmt *row = query_topics(database); cli_database_next(database, row);) {
        const char *name = cli_column_text(row, 1), *format = cli_column_text(row, 3);
        bora_qos qos;
        if (strcmp(format, "cdr") != 0) {
            cli_database_fail(database, "has '%s' in the format '%s', and DDS carries only cdr",
                              name, format);
        } else if (!cli_qos_from_ros(cli_column_text(row, 4), &qos)) {
            cli_database_fail(database, "is damaged: the QoS of '%s' cannot be read", name);
        } else if (find_topic(bag, row) == bag->writer_count) {
            char *topic = cli_topic_from_ros(name);
            char *type = cli_type_from_ros(cli_column_text(row, 2));
            struct cli_profile profile;
            if (!cli_profile_restore(&profile, topic, type, false, (bora_bytes){0}, "{}"))
                cli_need(NULL);
            qos.partitions = profile.qos.partitions;
            profile.qos = qos;
            add_writer(bag, &profile, "");
            free(topic);
            free(type);
        }
    }
}

bool cli_bag_open(struct cli_bag *bag, const char *path)
{
    *bag = (struct cli_bag){.paths = cli_bag_files_find(path)};
    bool sound = bag->paths;
    for (char **at = bag->paths; sound && *at; at++) {
        struct file file;
        open_file(&file, *at);
        if ((bag->version = file.version) && bag->paths[1])
            cli_database_fail(&file.database, "is a recording of its own: name it, not its folder");
        (bag->version ? load_writers : load_topics)(bag, &file.database);
        sound = close_file(&file);
    }
    return sound;
}

void cli_bag_close(struct cli_bag *bag)
{
    for (size_t i = 0; i < bag->writer_count; i++) {
        cli_profile_free(&bag->writers[i].profile);
        free(bag->writers[i].name);
    }
    free(bag->writers);
    cli_bag_files_free(bag->paths);
}

/* A file that is still being recorded may have gained writers, whose numbers are then too high. */
static void load_ids(const struct cli_bag *bag, struct file *file)
{
    struct cli_database *database = &file->database;
    sqlite3_stmt *row =
        bag->version ? cli_database_prepare(database, "SELECT id FROM bora_writers ORDER BY id")
                     : query_topics(database);
    for (size_t i = 0; cli_database_next(database, row); i++) {
        file->ids = cli_need(reallocarray(file->ids, ++file->id_count, sizeof *file->ids));
        file->ids[i] =
            (struct id){sqlite3_column_int64(row, 0), bag->version ? i : find_topic(bag, row)};
        if (file->ids[i].writer >= bag->writer_count ||
            (file->chosen && !file->chosen[file->ids[i].writer]))
            file->ids[i].writer = SIZE_MAX;
    }
}

static int by_id(const void *one, const void *other)
{
    int64_t a = ((const struct id *)one)->id, b = ((const struct id *)other)->id;
    return (a > b) - (a < b);
}

static const struct id *find_id(const struct file *file, int64_t id)
{
    return file->ids
               ? bsearch(&(struct id){id}, file->ids, file->id_count, sizeof *file->ids, by_id)
               : NULL;
}

/* SQL's chosen(ID), which saves reading the payloads of topics that are left out. */
static void is_chosen(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const struct id *id = find_id(sqlite3_user_data(context), sqlite3_value_int64(values[0]));
    sqlite3_result_int(context, id && id->writer != SIZE_MAX);
}

static struct cli_event event_in(const struct file *file, sqlite3_stmt *row,
                                 enum cli_bag_detail detail)
{
    bora_bytes hash = cli_column_bytes(row, KEY_HASH), bytes = cli_column_bytes(row, DATA);
    struct cli_event event = {.kind = (enum cli_event_kind)sqlite3_column_int(row, KIND),
                              .timestamp = sqlite3_column_int64(row, TIMESTAMP),
                              .source_time = sqlite3_column_int64(row, SOURCE_TIME),
                              .count = (uint64_t)sqlite3_column_int64(row, COUNT),
                              .bytes = bytes.data,
                              .size = bytes.size};
    if (hash.size == sizeof event.key_hash)
        memcpy(event.key_hash, hash.data, hash.size);
    if (event.kind == CLI_EVENT_DATA && detail == CLI_SIZES_ONLY) {
        event.size = (size_t)sqlite3_column_int64(row, SIZE);
    } else if (bytes.size > BORA_MAX_PAYLOAD_SIZE ||
               (file->version && cli_bag_checksum(bytes) != sqlite3_column_int64(row, CHECKSUM))) {
        event.bytes = NULL;
        event.size = 0;
    }
    return event;
}

/* False if the visitor has stopped. A sample whose message has been deleted is left out. */
static bool read_file(struct file *file, enum cli_bag_detail detail, cli_event_visitor *visit,
                      void *context)
{
    struct cli_database *database = &file->database;
    if (!database->error)
        sqlite3_create_function(database->handle, "chosen", 1, SQLITE_UTF8, file, is_chosen, NULL,
                                NULL);
    const char *payload = detail == CLI_WITH_PAYLOADS ? "m.data" : "NULL";
    char *sql =
        file->version ? cli_format(RECORDED_EVENTS, payload) : cli_format(PLAIN_EVENTS, payload);
    sqlite3_stmt *row = cli_database_prepare(database, sql);
    free(sql);
    while (cli_database_next(database, row)) {
        const struct id *id = find_id(file, sqlite3_column_int64(row, WRITER_ID));
        if (id && id->writer == SIZE_MAX)
            continue;
        struct cli_event event = event_in(file, row, detail);
        if (!id || event.kind >= CLI_EVENT_END || event.timestamp < 0) {
            cli_database_fail(database, "is damaged: a row has no valid topic, kind or time");
        } else if (event.kind != CLI_EVENT_DATA || sqlite3_column_type(row, SIZE) != SQLITE_NULL) {
            event.writer = id->writer;
            if (!visit(&event, context))
                return false;
        }
    }
    return true;
}

bool cli_bag_read(const struct cli_bag *bag, const bool *chosen, enum cli_bag_detail detail,
                  cli_event_visitor *visit, void *context)
{
    bool sound = true, wanted = true;
    for (char **path = bag->paths; sound && wanted && *path; path++) {
        struct file file;
        open_file(&file, *path);
        file.chosen = chosen;
        if (file.version != bag->version)
            cli_database_fail(&file.database, "has been replaced meanwhile");
        load_ids(bag, &file);
        wanted = read_file(&file, detail, visit, context);
        sound = close_file(&file);
    }
    return sound;
}
