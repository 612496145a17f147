/* Writers that stand in for the recorded ones, and do what those did. For the main thread. */
#pragma once

#include "api/tools/cli/discovery/domain.h"
#include "api/tools/cli/recording/bag_reader.h"

struct cli_player;

/* `topics` has the name under which to play each of the bag's writers, or NULL for one that is left
 * out. All the arguments must outlast the player. */
struct cli_player *cli_player_create(const struct cli_domain *domain,
                                     const struct cli_arguments *arguments,
                                     const struct cli_bag *bag, char *const *topics);

/* Once the domain has been closed. False, after a message, if some event could not be played. */
bool cli_player_destroy(struct cli_player *player);

/* The rest return false if the command should stop; a failure has then had its message. */

/* Puts every writer into its first state. If that takes new writers, it waits until their readers
 * will get what comes first. */
bool cli_player_rewind(struct cli_player *player);

/* Does what can be done of an event ahead of its time, waits until `due`, and does the rest. */
bool cli_player_play(struct cli_player *player, const struct cli_event *event, bora_time due,
                     bora_timestamp source_time);

/* Waits for up to --timeout until readers have all that was played. */
bool cli_player_flush(struct cli_player *player);
