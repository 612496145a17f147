#include "api/tools/cli/recording/bag_files.h"

#include "api/tools/cli/base/output.h"
#include "api/tools/cli/recording/ros.h"
#include "engine/wire/bytes.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* The header of an SQLite file, whose numbers are big-endian. */
#define HEADER_SIZE 100
#define SQLITE_MAGIC "SQLite format 3"
#define PAGE_SIZE_OFFSET 16
#define PAGE_COUNT_OFFSET 28

static const char *other_format(const uint8_t *header)
{
    static const char *const formats[][2] = {
        {"\x89MCAP", "is an MCAP file; 'ros2 bag convert' can turn it into sqlite3"},
        {"\x28\xb5\x2f\xfd", "is compressed; 'zstd -d' unpacks it"},
        {"#ROSBAG", "is a ROS 1 bag"},
    };
    for (size_t i = 0; i < BORA_LENGTH(formats); i++)
        if (memcmp(header, formats[i][0], strlen(formats[i][0])) == 0)
            return formats[i][1];
    return "is not a recording or a ROS 2 bag: it is no SQLite file";
}

/* While a file has a log, that may hold its last pages. */
static bool has_log(const char *path)
{
    struct stat status;
    char *wal = cli_format("%s-wal", path), *journal = cli_format("%s-journal", path);
    bool found = (stat(wal, &status) == 0 && status.st_size) ||
                 (stat(journal, &status) == 0 && status.st_size);
    free(wal);
    free(journal);
    return found;
}

/* SQLite would read zeros for the rest of a page that has been cut short. */
static bool check_header(const char *path, const uint8_t *header, uint64_t size)
{
    if (!size)
        return !cli_fail("%s is empty", path);
    if (memcmp(header, SQLITE_MAGIC, sizeof SQLITE_MAGIC) != 0)
        return !cli_fail("%s %s", path, other_format(header));
    uint64_t page_size = bora_load16(header + PAGE_SIZE_OFFSET, false);
    uint64_t whole =
        (page_size == 1 ? 65536 : page_size) * bora_load32(header + PAGE_COUNT_OFFSET, false);
    if (size < bora_max(whole, HEADER_SIZE) && !has_log(path))
        return !cli_fail("%s is truncated: it has %" PRIu64 " of at least %" PRIu64 " bytes", path,
                         size, bora_max(whole, HEADER_SIZE));
    return true;
}

static bool check_file(const char *path)
{
    uint8_t header[HEADER_SIZE] = {0};
    struct stat status;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool is_read = fd >= 0 && fstat(fd, &status) == 0 &&
                   (!S_ISREG(status.st_mode) || read(fd, header, sizeof header) >= 0);
    if (!is_read)
        cli_fail("%s cannot be read: %m", path);
    if (fd >= 0)
        close(fd);
    if (is_read && !S_ISREG(status.st_mode))
        return !cli_fail("%s is not a regular file, which SQLite needs", path);
    return is_read && check_header(path, header, (uint64_t)status.st_size);
}

static int is_bag_file(const struct dirent *entry)
{
    return fnmatch("*.db3", entry->d_name, FNM_PERIOD) == 0 ||
           fnmatch("*.mcap", entry->d_name, FNM_PERIOD) == 0;
}

/* ROS writes metadata.yaml last, so a recorder that was killed leaves none. */
static char **scan_folder(const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_bag_file, versionsort);
    if (count < 0) {
        cli_fail("%s cannot be read: %m", folder);
        return NULL;
    }
    char **names = count ? cli_need(calloc((size_t)count + 1, sizeof *names)) : NULL;
    for (int i = 0; i < count; i++) {
        names[i] = cli_format("%s", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (!names)
        cli_fail("%s is not a ROS 2 bag: it has no .db3 file", folder);
    return names;
}

static char **list_folder(const char *folder)
{
    char *path = cli_format("%s/metadata.yaml", folder), *text = NULL, **names = NULL;
    FILE *file = fopen(path, "re");
    if (file && getdelim(&text, &(size_t){0}, '\0', file) > 0 &&
        !(names = cli_files_from_ros(text)))
        cli_note("%s is damaged, so the folder's files are taken in order of name", path);
    if (file)
        fclose(file);
    free(text);
    free(path);
    names = names ? names : scan_folder(folder);
    for (char **name = names; name && *name; name++) {
        path = cli_format("%s/%s", folder, *name);
        free(*name);
        *name = path;
    }
    return names;
}

char **cli_bag_files_find(const char *path)
{
    struct stat status;
    char **paths;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        paths = list_folder(path);
    } else {
        paths = cli_need(calloc(2, sizeof *paths));
        paths[0] = cli_format("%s", path);
    }
    for (char **at = paths; at && *at; at++) {
        if (!check_file(*at)) {
            cli_bag_files_free(paths);
            return NULL;
        }
    }
    return paths;
}

void cli_bag_files_free(char **paths)
{
    for (char **at = paths; at && *at; at++)
        free(*at);
    free(paths);
}
