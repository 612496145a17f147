#include "api/ros/core/context.h"

#include <bora/participant.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/ros/core/error.h"

struct shared_engine {
    struct shared_engine *next;
    struct bora_ros_settings settings;
    bora_engine *engine;
    unsigned contexts;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct shared_engine *engines;

static int open_engine(const struct bora_ros_context_options *options, bora_engine **engine)
{
    struct shared_engine *shared = engines;
    while (shared && !bora_ros_settings_equal(&shared->settings, &options->settings))
        shared = shared->next;
    if (!shared) {
        if (!(shared = calloc(1, sizeof *shared)))
            return bora_ros_out_of_memory();
        shared->settings = options->settings;
        const char *list[BORA_ROS_SETTINGS_LENGTH];
        bora_ros_settings_list(&shared->settings, list);
        bora_engine_options opening = {.default_settings = list, .on_log = options->on_log};
        int result = bora_ros_check(bora_engine_open(&opening, &shared->engine));
        if (result < 0) {
            free(shared);
            return result;
        }
        shared->next = engines;
        engines = shared;
    }
    shared->contexts++;
    *engine = shared->engine;
    return 0;
}

static void close_engine(bora_engine *engine)
{
    for (struct shared_engine **link = &engines, *shared; (shared = *link); link = &shared->next)
        if (shared->engine == engine && --shared->contexts == 0) {
            *link = shared->next;
            bora_engine_close(engine);
            free(shared);
            return;
        }
}

static int join_domain(struct bora_ros_context *context,
                       const struct bora_ros_context_options *options)
{
    char user_data[BORA_MAX_USER_DATA];
    size_t size = (size_t)snprintf(user_data, sizeof user_data, "enclave=%s;", options->enclave);
    if (size >= sizeof user_data)
        return bora_ros_fail(-EINVAL, "the enclave's name is too long");
    bora_participant_options joining = {.user_data = user_data, .user_data_size = size};
    int result = bora_guard_create(context->engine, &context->graph_changed);
    if (result == 0)
        result = bora_participant_create(context->engine, options->domain, &joining,
                                         &context->participant);
    if (result < 0)
        return bora_ros_check(result);
    return bora_ros_graph_create(context->participant, context->graph_changed, options->gid_size,
                                 &context->graph);
}

int bora_ros_context_create(const struct bora_ros_context_options *options,
                            struct bora_ros_context **created)
{
    *created = NULL;
    struct bora_ros_context *context = calloc(1, sizeof *context);
    if (!context)
        return bora_ros_out_of_memory();
    atomic_init(&context->references, 1);
    pthread_mutex_lock(&lock);
    int result = open_engine(options, &context->engine);
    pthread_mutex_unlock(&lock);
    if (result < 0 || (result = join_domain(context, options)) < 0)
        bora_ros_context_release(context);
    else
        *created = context;
    return result;
}

struct bora_ros_context *bora_ros_context_hold(struct bora_ros_context *context)
{
    atomic_fetch_add_explicit(&context->references, 1, memory_order_relaxed);
    return context;
}

void bora_ros_context_release(struct bora_ros_context *context)
{
    /* Pairs with the other holders' releases, so that the last sees all that they did. */
    if (atomic_fetch_sub_explicit(&context->references, 1, memory_order_acq_rel) > 1)
        return;
    bora_ros_graph_free(context->graph);
    bora_participant_delete(context->participant);
    if (context->graph_changed)
        bora_guard_delete(context->graph_changed);
    pthread_mutex_lock(&lock);
    close_engine(context->engine);
    pthread_mutex_unlock(&lock);
    free(context);
}
