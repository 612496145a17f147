#include "api/cxx/qos_xml/profiles.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NAME 255
#define MAX_FULL_NAME (3 * (MAX_NAME + 2))

/* A profile, by its full name: LIBRARY::PROFILE, or PROFILE if it is in no library. */
struct profile {
    char *name;
    const struct bora_xml *element;
};

struct bora_qos_profiles {
    struct bora_xml *root;
    struct profile *sorted;
    size_t count;
    const struct bora_xml *chosen; /* NULL if the document has no default, and none was named */
    char uri[];                    /* the document's elements point into this */
};

/* What a name stands for: a profile, and perhaps one named QoS in it. */
struct reference {
    const struct bora_xml *profile;
    const char *name;
};

/* The gathering of one QoS from a profile and its bases. */
struct search {
    const struct bora_qos_profiles *profiles;
    enum bora_qos_xml_kind kind;
    const char *topic; /* or NULL */
    struct bora_qos_xml *target;
    struct bora_xml_error *error;
    unsigned visits;
    unsigned applied, filtered; /* counts of QoS elements, and of those with a topic_filter */
};

static const char *name_of(const struct bora_xml *element)
{
    return bora_xml_attribute(element, "name");
}

static const char *const kind_names[BORA_QOS_XML_KINDS] = {
    "domain_participant_qos", "publisher_qos",  "subscriber_qos", "topic_qos",
    "datawriter_qos",         "datareader_qos",
};

/* BORA_QOS_XML_KINDS if it is no entity's QoS. */
static enum bora_qos_xml_kind kind_of(const struct bora_xml *element)
{
    if (bora_xml_is(element, "domainparticipant_qos") || bora_xml_is(element, "participant_qos"))
        return BORA_QOS_XML_PARTICIPANT;
    enum bora_qos_xml_kind kind = 0;
    while (kind < BORA_QOS_XML_KINDS && !bora_xml_is(element, kind_names[kind]))
        kind++;
    return kind;
}

/* The name of the library that holds it, or NULL. */
static const char *library_of(const struct bora_xml *element)
{
    while (element && !bora_xml_is(element, "qos_library"))
        element = element->parent;
    return element ? name_of(element) : NULL;
}

static int compare_profiles(const void *one, const void *other)
{
    return strcmp(((const struct profile *)one)->name, ((const struct profile *)other)->name);
}

/* A name is looked for in the library of `from`, and then as a full name. */
static const struct bora_xml *find_profile(const struct bora_qos_profiles *profiles,
                                           const struct bora_xml *from, const char *name,
                                           size_t length)
{
    char full[MAX_FULL_NAME];
    if (!profiles->sorted || length > 2 * MAX_NAME + 2)
        return NULL;
    const char *library = library_of(from);
    int prefix = library ? snprintf(full, sizeof full, "%s::", library) : 0;
    snprintf(full + prefix, sizeof full - prefix, "%.*s", (int)length, name);
    const struct profile *found = bsearch(&(struct profile){full}, profiles->sorted,
                                          profiles->count, sizeof *found, compare_profiles);
    if (found)
        return found->element;
    return library ? find_profile(profiles, NULL, name, length) : NULL;
}

/* `name` is PROFILE or PROFILE::QOS. The result has no profile if there is none of that name. */
static struct reference find_reference(const struct bora_qos_profiles *profiles,
                                       const struct bora_xml *from, const char *name)
{
    const struct bora_xml *profile = find_profile(profiles, from, name, strlen(name));
    const char *colon = strrchr(name, ':');
    if (profile || !colon || colon == name || colon[-1] != ':')
        return (struct reference){profile};
    return (struct reference){find_profile(profiles, from, name, colon - 1 - name), colon + 1};
}

/* The profile's QoS element of that name. With no name it is the first whose filter matches the
 * topic, or else the one that has neither a name nor a filter. */
static const struct bora_xml *find_qos(const struct search *search, const struct bora_xml *profile,
                                       const char *name)
{
    const struct bora_xml *plain = NULL;
    BORA_XML_EACH(qos, profile) {
        if (kind_of(qos) != search->kind)
            continue;
        const char *own = name_of(qos), *filter = bora_xml_attribute(qos, "topic_filter");
        if (name ? own && strcmp(own, name) == 0
                 : filter && fnmatch(filter, search->topic ? search->topic : "", 0) == 0)
            return qos;
        if (!name && !own && !filter)
            plain = qos;
    }
    return plain;
}

static int apply_profile(struct search *search, const struct bora_xml *profile, const char *name);

/* `derived` is the profile or QoS element that names the base, and `where` the element that does.
 */
typedef int base_function(struct search *search, const struct bora_xml *derived,
                          const struct bora_xml *where, const char *base, const char *name);

/* Bases are named by an attribute, by a list of elements or by both. A later one wins. */
static int for_each_base(struct search *search, const struct bora_xml *derived, const char *name,
                         base_function *function)
{
    const char *base = bora_xml_attribute(derived, "base_name");
    int result = base ? function(search, derived, derived, base, name) : 0;
    BORA_XML_EACH(list, derived) {
        if (result == 0 && bora_xml_is(list, "base_name") && *list->text)
            result = function(search, derived, list, list->text, name);
        for (const struct bora_xml *item = list->children;
             item && result == 0 && bora_xml_is(list, "base_name"); item = item->next)
            result = function(search, derived, item, item->text, name);
    }
    return result;
}

static int check_base(struct search *search, const struct bora_xml *derived,
                      const struct bora_xml *where, const char *base, const char *name)
{
    (void)name;
    struct reference found = find_reference(search->profiles, derived, base);
    if (!found.profile || (found.name && bora_xml_is(derived, "qos_profile")))
        return bora_xml_fail(search->error, where, "there is no profile '%.200s' to inherit from",
                             base);
    return 0;
}

static int apply_base(struct search *search, const struct bora_xml *derived,
                      const struct bora_xml *where, const char *base, const char *name)
{
    if (++search->visits > BORA_QOS_XML_MAX_BASES)
        return bora_xml_fail(search->error, where,
                             "'%.200s' inherits from itself, or from more than %d others", base,
                             BORA_QOS_XML_MAX_BASES);
    struct reference found = find_reference(search->profiles, derived, base);
    unsigned before = search->applied;
    int result = apply_profile(search, found.profile, found.name ? found.name : name);
    if (result < 0 || search->applied > before || bora_xml_is(derived, "qos_profile"))
        return result;
    if (found.name)
        return bora_xml_fail(search->error, where, "there is no <%s> '%.200s' to inherit from",
                             derived->name, base);
    /* A named QoS that has no namesake in its base takes the unnamed one there. */
    return name ? apply_profile(search, found.profile, NULL) : 0;
}

static int apply_profile(struct search *search, const struct bora_xml *profile, const char *name)
{
    int result = for_each_base(search, profile, name, apply_base);
    const struct bora_xml *qos = find_qos(search, profile, name);
    if (result < 0 || !qos)
        return result;
    search->applied++;
    search->filtered += bora_xml_attribute(qos, "topic_filter") != NULL;
    return for_each_base(search, qos, name, apply_base)
               ?: bora_qos_xml_apply(search->target, search->kind, qos, search->error);
}

/* A profile that has no unnamed QoS of a kind stands for its named one, if there is just one. */
static int apply_whole_profile(struct search *search, const struct bora_xml *profile)
{
    int result = apply_profile(search, profile, NULL);
    if (result < 0 || search->applied)
        return result;
    const char *name = NULL;
    BORA_XML_EACH(qos, profile) {
        if (kind_of(qos) != search->kind || bora_xml_attribute(qos, "topic_filter"))
            continue;
        if (name)
            return bora_xml_fail(search->error, qos,
                                 "the profile has more than one <%s>: ask for one by its name",
                                 qos->name);
        name = name_of(qos);
    }
    return name ? apply_profile(search, profile, name) : 0;
}

int bora_qos_profiles_get(const struct bora_qos_profiles *profiles, enum bora_qos_xml_kind kind,
                          const char *id, struct bora_qos_xml *target, struct bora_xml_error *error)
{
    struct search search = {profiles, kind, .target = target, .error = error};
    const struct bora_xml *chosen = profiles->chosen;
    target->qos.exact = true;
    if (!*id && !chosen)
        return bora_xml_fail(error, profiles->root,
                             "no profile was named, and none has is_default_qos=\"true\"");
    if (!*id)
        return apply_whole_profile(&search, chosen);

    int result = chosen ? apply_profile(&search, chosen, id) : 0;
    if (result < 0 || search.applied)
        return result;

    search.visits = 0;
    struct reference found = find_reference(profiles, chosen, id);
    if (found.profile && !found.name)
        return apply_whole_profile(&search, found.profile);
    if (found.profile) {
        result = apply_profile(&search, found.profile, found.name);
    } else if (chosen) {
        search.topic = id;
        result = apply_profile(&search, chosen, NULL);
    }
    if (result < 0 || (found.profile ? search.applied : search.filtered))
        return result;
    return bora_xml_fail(error, chosen ? chosen : profiles->root,
                         "'%.200s' is no <%s> or profile, and no topic_filter matches it", id,
                         kind_names[kind]);
}

/* `allowed` ends with NULL. Attributes of XML itself, and of its schemas, are always allowed. */
static int check_attributes(const struct bora_xml *element, const char *const *allowed,
                            struct bora_xml_error *error)
{
    for (const char **pair = element->attributes; *pair; pair += 2) {
        const char *const *known = allowed;
        while (*known && strcmp(*known, pair[0]) != 0)
            known++;
        if (!*known && !strchr(pair[0], ':') && strcmp(pair[0], "xmlns") != 0)
            return bora_xml_fail(error, element, "<%s> cannot have the attribute %s", element->name,
                                 pair[0]);
    }
    return 0;
}

static int check_name(const struct bora_xml *element, struct bora_xml_error *error)
{
    const char *name = name_of(element);
    if (!name || !*name || strlen(name) > MAX_NAME)
        return bora_xml_fail(error, element, "<%s> needs a name of 1 to %d bytes", element->name,
                             MAX_NAME);
    return 0;
}

static int add_profile(struct bora_qos_profiles *profiles, const struct bora_xml *element,
                       struct bora_xml_error *error)
{
    /* The capacity is always the next power of two. */
    if (!(profiles->count & (profiles->count - 1))) {
        struct profile *larger =
            reallocarray(profiles->sorted, 2 * profiles->count + 1, sizeof *larger);
        if (!larger)
            return bora_xml_out_of_memory(error);
        profiles->sorted = larger;
    }
    const char *library = library_of(element);
    char *name;
    if (asprintf(&name, "%s%s%s", library ? library : "", library ? "::" : "", name_of(element)) <
        0)
        return bora_xml_out_of_memory(error);
    profiles->sorted[profiles->count++] = (struct profile){name, element};

    const char *is_default = bora_xml_attribute(element, "is_default_qos");
    int truth = is_default ? bora_qos_xml_boolean(element, is_default, error) : 0;
    if (truth > 0)
        profiles->chosen = element;
    return truth < 0 ? truth : 0;
}

/* DDS-XML's other building blocks, which may share a file with QoS. */
static bool is_other_block(const struct bora_xml *element)
{
    return bora_xml_is(element, "types") || bora_xml_is(element, "domain_library") ||
           bora_xml_is(element, "domain_participant_library") ||
           bora_xml_is(element, "application_library") || bora_xml_is(element, "node_library") ||
           bora_xml_is(element, "deployment_library");
}

static int collect(struct bora_qos_profiles *profiles, const struct bora_xml *element,
                   struct bora_xml_error *error)
{
    const struct bora_xml *parent = element->parent;
    bool in_library = parent && bora_xml_is(parent, "qos_library");
    if (bora_xml_is(element, "qos_profile"))
        return check_name(element, error) ?: add_profile(profiles, element, error);
    if (parent && !in_library && is_other_block(element))
        return 0;
    if (in_library ||
        (!bora_xml_is(element, "qos_library") && (parent || !bora_xml_is(element, "dds"))))
        return bora_xml_fail(error, element, "expected %s, not <%s>",
                             in_library ? "<qos_profile>"
                             : parent   ? "<qos_library>"
                                        : "<dds>",
                             element->name);
    int result = bora_xml_is(element, "dds") ? 0 : check_name(element, error);
    for (const struct bora_xml *child = element->children; child && result == 0;
         child = child->next)
        result = collect(profiles, child, error);
    return result;
}

static int check_qos(struct search *search, const struct bora_xml *qos)
{
    static const char *const attributes[] = {"name", "base_name", "topic_filter", NULL};
    if (kind_of(qos) == BORA_QOS_XML_KINDS)
        return bora_xml_fail(search->error, qos, "<qos_profile> cannot have <%s>", qos->name);
    struct bora_qos_xml unused = {0};
    int result = check_attributes(qos, attributes, search->error)
        ?: for_each_base(search, qos, NULL, check_base)
        ?: bora_qos_xml_apply(&unused, kind_of(qos), qos, search->error);
    bora_qos_xml_release(&unused);
    return result;
}

/* Orders by kind, then by name, and then by filter if there is no name. */
static int compare_qos(const void *one, const void *other)
{
    const struct bora_xml *a = *(const struct bora_xml *const *)one;
    const struct bora_xml *b = *(const struct bora_xml *const *)other;
    const char *key = name_of(a) || name_of(b) ? "name" : "topic_filter";
    const char *of_a = bora_xml_attribute(a, key), *of_b = bora_xml_attribute(b, key);
    return (int)kind_of(a) - (int)kind_of(b) ?: of_a && of_b ? strcmp(of_a, of_b) : !of_b - !of_a;
}

static int refuse_namesakes(const struct bora_xml *one, const struct bora_xml *other,
                            struct bora_xml_error *error)
{
    const struct bora_xml *later = one->line > other->line ? one : other;
    return bora_xml_fail(error, later, "this <%s> has the same name as the one on line %lu",
                         later->name, (later == one ? other : one)->line);
}

static int check_qos_names(const struct bora_xml *profile, struct bora_xml_error *error)
{
    size_t count = 0;
    BORA_XML_EACH(qos, profile)
        count++;
    const struct bora_xml **sorted = calloc(count + 1, sizeof(const struct bora_xml *));
    if (!sorted)
        return bora_xml_out_of_memory(error);
    count = 0;
    BORA_XML_EACH(qos, profile)
        sorted[count++] = qos;
    qsort(sorted, count, sizeof(const struct bora_xml *), compare_qos);
    int result = 0;
    for (size_t i = 1; i < count && result == 0; i++)
        if (compare_qos(&sorted[i - 1], &sorted[i]) == 0)
            result = refuse_namesakes(sorted[i - 1], sorted[i], error);
    free(sorted);
    return result;
}

static int check_profile(struct search *search, const struct bora_xml *profile)
{
    static const char *const attributes[] = {"name", "base_name", "is_default_qos", NULL};
    int result = check_attributes(profile, attributes, search->error)
                     ?: for_each_base(search, profile, NULL, check_base);
    for (const struct bora_xml *qos = profile->children; qos && result == 0; qos = qos->next)
        if (!bora_xml_is(qos, "base_name"))
            result = check_qos(search, qos);
    return result ?: check_qos_names(profile, search->error);
}

static int check_profiles(struct bora_qos_profiles *profiles, struct bora_xml_error *error)
{
    if (profiles->count == 0)
        return bora_xml_fail(error, profiles->root, "there is no <qos_profile>");
    struct profile *sorted = profiles->sorted;
    qsort(sorted, profiles->count, sizeof *sorted, compare_profiles);
    int result = 0;
    for (size_t i = 0; i < profiles->count && result == 0; i++) {
        if (i > 0 && compare_profiles(&sorted[i - 1], &sorted[i]) == 0)
            return refuse_namesakes(sorted[i - 1].element, sorted[i].element, error);
        result = check_profile(&(struct search){profiles, .error = error}, sorted[i].element);
    }
    return result;
}

/* The library may be left out of `name` if only one has such a profile. */
static int choose(struct bora_qos_profiles *profiles, const char *name,
                  struct bora_xml_error *error)
{
    if (!*name) {
        if (profiles->count == 1)
            profiles->chosen = profiles->sorted[0].element;
        return 0;
    }
    profiles->chosen = find_profile(profiles, NULL, name, strlen(name));
    if (profiles->chosen)
        return 0;
    for (size_t i = 0; i < profiles->count; i++) {
        const struct bora_xml *element = profiles->sorted[i].element;
        if (strcmp(name_of(element), name) != 0)
            continue;
        if (profiles->chosen)
            return bora_xml_fail(error, element,
                                 "more than one library has a profile '%s': ask for LIBRARY::%s",
                                 name, name);
        profiles->chosen = element;
    }
    return profiles->chosen
               ? 0
               : bora_xml_fail(error, profiles->root, "there is no profile '%.200s'", name);
}

static int read_document(const char *uri, struct bora_xml **root, struct bora_xml_error *error)
{
    static const char scheme[] = "file://";
    const char *text = uri + strspn(uri, " \t\r\n");
    if (*text == '<')
        return bora_xml_parse("XML text", text, strlen(text), root, error);
    bool has_scheme = strncmp(uri, scheme, strlen(scheme)) == 0;
    return bora_xml_read(has_scheme ? uri + strlen(scheme) : uri, root, error);
}

int bora_qos_profiles_load(const char *uri, const char *profile, struct bora_qos_profiles **loaded,
                           struct bora_xml_error *error)
{
    struct bora_qos_profiles *profiles = calloc(1, sizeof *profiles + strlen(uri) + 1);
    if (!profiles)
        return bora_xml_out_of_memory(error);
    memcpy(profiles->uri, uri, strlen(uri) + 1);
    struct bora_xml *root = NULL;
    int result = read_document(profiles->uri, &root, error);
    profiles->root = root;
    if (result == 0)
        result = collect(profiles, root, error)
        ?: check_profiles(profiles, error)
        ?: choose(profiles, profile, error);
    if (result < 0)
        bora_qos_profiles_free(profiles);
    else
        *loaded = profiles;
    return result;
}

void bora_qos_profiles_free(struct bora_qos_profiles *profiles)
{
    for (size_t i = 0; i < profiles->count; i++)
        free(profiles->sorted[i].name);
    free(profiles->sorted);
    bora_xml_free(profiles->root);
    free(profiles);
}
