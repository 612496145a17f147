/* ROS's QoS profiles, to and from Bora's. */
#include "api/ros/rmw/glue.h"

#include <bora/entity.h>
#include <stdio.h>

#include <rmw/qos_profiles.h>

#define POLICY(name) RMW_QOS_POLICY_##name

bora_duration rmw_bora_timeout(const rmw_time_t *timeout)
{
    bora_duration duration = timeout ? rmw_time_total_nsec(*timeout) : BORA_FOREVER;
    return duration ? duration : BORA_NO_WAIT;
}

/* In a policy, both sides take zero for the default, which is for ever. */
static bora_duration from_time(rmw_time_t time)
{
    bora_duration duration = rmw_time_total_nsec(time);
    return duration >= BORA_FOREVER - 1 ? 0 : duration;
}

static rmw_time_t to_time(bora_duration duration)
{
    return rmw_time_from_nsec(duration > 0 ? duration : BORA_FOREVER);
}

static bora_qos from_profile(const rmw_qos_profile_t *profile, bool writer)
{
    bool keep_all = profile->history == POLICY(HISTORY_KEEP_ALL);
    uint32_t depth = profile->depth < BORA_MAX_DEPTH ? (uint32_t)profile->depth : BORA_MAX_DEPTH;
    return (bora_qos){
        .exact = true,
        .history = keep_all ? BORA_KEEP_ALL : BORA_KEEP_LAST,
        .depth = keep_all ? 0 : depth,
        .reliability = profile->reliability == POLICY(RELIABILITY_BEST_EFFORT) ? BORA_BEST_EFFORT
                                                                               : BORA_RELIABLE,
        .durability = profile->durability == POLICY(DURABILITY_TRANSIENT_LOCAL)
                          ? BORA_TRANSIENT_LOCAL
                          : BORA_VOLATILE,
        .liveliness = profile->liveliness == POLICY(LIVELINESS_MANUAL_BY_TOPIC)
                          ? BORA_MANUAL_BY_TOPIC
                          : BORA_AUTOMATIC,
        .liveliness_lease = from_time(profile->liveliness_lease_duration),
        .deadline = from_time(profile->deadline),
        .lifespan = writer ? from_time(profile->lifespan) : 0,
        /* rclcpp throws if a publish times out. A dead reader's lease still ends the wait. */
        .max_blocking_time = writer && keep_all ? BORA_FOREVER : 0,
        .no_autodispose = writer,
    };
}

static rmw_qos_profile_t to_profile(const bora_qos *qos)
{
    return (rmw_qos_profile_t){
        .history =
            qos->history == BORA_KEEP_ALL ? POLICY(HISTORY_KEEP_ALL) : POLICY(HISTORY_KEEP_LAST),
        .depth = qos->history == BORA_KEEP_ALL ? 0 : qos->depth,
        .reliability = qos->reliability == BORA_RELIABLE ? POLICY(RELIABILITY_RELIABLE)
                                                         : POLICY(RELIABILITY_BEST_EFFORT),
        .durability = qos->durability == BORA_VOLATILE          ? POLICY(DURABILITY_VOLATILE)
                      : qos->durability == BORA_TRANSIENT_LOCAL ? POLICY(DURABILITY_TRANSIENT_LOCAL)
                                                                : POLICY(DURABILITY_UNKNOWN),
        .liveliness = qos->liveliness == BORA_AUTOMATIC         ? POLICY(LIVELINESS_AUTOMATIC)
                      : qos->liveliness == BORA_MANUAL_BY_TOPIC ? POLICY(LIVELINESS_MANUAL_BY_TOPIC)
                                                                : POLICY(LIVELINESS_UNKNOWN),
        .liveliness_lease_duration = to_time(qos->liveliness_lease),
        .deadline = to_time(qos->deadline),
        .lifespan = to_time(qos->lifespan),
    };
}

rmw_qos_profile_t rmw_bora_announced_qos(const bora_AnnouncedQos *announced)
{
    return to_profile(&(bora_qos){.history = announced->history,
                                  .depth = announced->depth,
                                  .reliability = announced->reliability,
                                  .durability = announced->durability,
                                  .liveliness = announced->liveliness,
                                  .liveliness_lease = announced->liveliness_lease,
                                  .deadline = announced->deadline,
                                  .lifespan = announced->lifespan});
}

rmw_ret_t rmw_bora_actual_qos(const struct bora_ros_endpoint *endpoint, rmw_qos_profile_t *profile)
{
    REQUIRE(profile);
    bora_qos *qos;
    bora_entity *entity = bora_ros_endpoint_entity(endpoint, BORA_DATA_AVAILABLE);
    TRY(rmw_bora_result(bora_ros_check(bora_get_qos(entity, &qos))));
    *profile = to_profile(qos);
    profile->avoid_ros_namespace_conventions = endpoint->bare_name;
    bora_qos_free(qos);
    return RMW_RET_OK;
}

#if SINCE_IRON
/* Each policy that asks for the best available takes the strictest that suits all known peers. */
static rmw_ret_t choose_best_available(const rmw_qos_profile_t *profile,
                                       struct bora_ros_endpoint_options *options)
{
    bool reliability = profile->reliability == POLICY(RELIABILITY_BEST_AVAILABLE);
    bool durability = profile->durability == POLICY(DURABILITY_BEST_AVAILABLE);
    bool liveliness = profile->liveliness == POLICY(LIVELINESS_BEST_AVAILABLE);
    bool deadline = rmw_time_equal(profile->deadline, (rmw_time_t)RMW_QOS_DEADLINE_BEST_AVAILABLE);
    bool lease = rmw_time_equal(profile->liveliness_lease_duration,
                                (rmw_time_t)RMW_QOS_LIVELINESS_LEASE_DURATION_BEST_AVAILABLE);
    if (options->role != BORA_ROS_TOPIC ||
        !(reliability || durability || liveliness || deadline || lease))
        return RMW_RET_OK;
    bora_qos best, *qos = &options->qos;
    TRY(rmw_bora_result(bora_ros_best_available(options, &best)));
    qos->reliability = reliability ? best.reliability : qos->reliability;
    qos->durability = durability ? best.durability : qos->durability;
    qos->liveliness = liveliness ? best.liveliness : qos->liveliness;
    qos->deadline = deadline ? best.deadline : qos->deadline;
    qos->liveliness_lease = lease ? best.liveliness_lease : qos->liveliness_lease;
    return RMW_RET_OK;
}
#endif

rmw_ret_t rmw_bora_endpoint_options(const rmw_node_t *node, const char *name,
                                    const rmw_qos_profile_t *profile,
                                    struct bora_ros_endpoint_options *options)
{
    REQUIRE_OURS(node);
    REQUIRE(name && *name && profile);
    REQUIRE(profile->history != POLICY(HISTORY_UNKNOWN));
    REQUIRE(profile->reliability != POLICY(RELIABILITY_UNKNOWN));
    REQUIRE(profile->durability != POLICY(DURABILITY_UNKNOWN));
    REQUIRE(profile->liveliness != POLICY(LIVELINESS_UNKNOWN));
    if (!profile->avoid_ros_namespace_conventions)
        TRY(rmw_bora_check_topic_name(name));
    const struct rmw_bora_node *own = node->data;
    options->context = own->context;
    options->node = own->core;
    options->name = name;
    options->bare_name = profile->avoid_ros_namespace_conventions;
    options->qos = from_profile(profile, options->writer);
#if SINCE_IRON
    TRY(choose_best_available(profile, options));
#endif
    return RMW_RET_OK;
}

/* How much a policy offers or requests. */
enum strength {
    WEAK,
    UNDECIDED,
    STRONG
};

#define STRENGTH(value, weak, strong) \
    ((value) == POLICY(weak) ? WEAK : (value) == POLICY(strong) ? STRONG : UNDECIDED)

struct verdict {
    rmw_qos_compatibility_type_t worst;
    char *reason;
    size_t reason_size;
};

static void find_fault(struct verdict *verdict, rmw_qos_compatibility_type_t level,
                       const char *policy)
{
    verdict->worst = level > verdict->worst ? level : verdict->worst;
    if (verdict->reason_size == 0)
        return;
    size_t used = strlen(verdict->reason);
    bool certain = level == RMW_QOS_COMPATIBILITY_ERROR;
    snprintf(verdict->reason + used, verdict->reason_size - used,
             "%s: the publisher's %s %s weaker than the subscription's;",
             certain ? "ERROR" : "WARNING", policy, certain ? "is" : "may be");
}

static void compare_kinds(struct verdict *verdict, const char *policy, enum strength offered,
                          enum strength requested)
{
    if (offered == WEAK && requested == STRONG)
        find_fault(verdict, RMW_QOS_COMPATIBILITY_ERROR, policy);
    else if (offered != STRONG && requested != WEAK)
        find_fault(verdict, RMW_QOS_COMPATIBILITY_WARNING, policy);
}

static void compare_times(struct verdict *verdict, const char *policy, rmw_time_t offered,
                          rmw_time_t requested)
{
    if (from_time(requested) && (!from_time(offered) || from_time(offered) > from_time(requested)))
        find_fault(verdict, RMW_QOS_COMPATIBILITY_ERROR, policy);
}

rmw_ret_t rmw_qos_profile_check_compatible(const rmw_qos_profile_t publisher_profile,
                                           const rmw_qos_profile_t subscription_profile,
                                           rmw_qos_compatibility_type_t *compatibility,
                                           char *reason, size_t reason_size)
{
    REQUIRE(compatibility && (reason || reason_size == 0));
    if (reason_size)
        *reason = '\0';
    const rmw_qos_profile_t *offered = &publisher_profile, *requested = &subscription_profile;
    struct verdict verdict = {RMW_QOS_COMPATIBILITY_OK, reason, reason_size};
#define COMPARE(policy, weak, strong)                                         \
    compare_kinds(&verdict, #policy, STRENGTH(offered->policy, weak, strong), \
                  STRENGTH(requested->policy, weak, strong))
    COMPARE(reliability, RELIABILITY_BEST_EFFORT, RELIABILITY_RELIABLE);
    COMPARE(durability, DURABILITY_VOLATILE, DURABILITY_TRANSIENT_LOCAL);
    COMPARE(liveliness, LIVELINESS_AUTOMATIC, LIVELINESS_MANUAL_BY_TOPIC);
    compare_times(&verdict, "deadline", offered->deadline, requested->deadline);
    compare_times(&verdict, "liveliness lease", offered->liveliness_lease_duration,
                  requested->liveliness_lease_duration);
    *compatibility = verdict.worst;
    return RMW_RET_OK;
}
