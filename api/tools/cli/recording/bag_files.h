/* The files of a bag, before SQLite sees them. Any thread. */
#pragma once

/* The paths of the SQLite files that `path` stands for, in order: itself, or those of a ROS 2 bag's
 * folder. Each is there, whole, and starts as such a file does. The array ends with NULL. NULL
 * after a message. */
char **cli_bag_files_find(const char *path);

/* NULL is ignored. */
void cli_bag_files_free(char **paths);
