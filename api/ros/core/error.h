/* Failures in the ROS binding. Its calls return a negative errno, as Bora's do, and leave the cause
 * with the calling thread. */
#pragma once

/* The first returns `code`, and the second -ENOMEM. */
int bora_ros_fail(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));
int bora_ros_out_of_memory(void);

/* Passes on the result of one of Bora's calls, keeping its cause if it is a failure. */
int bora_ros_check(int result);

const char *bora_ros_last_error(void);
