/* Code that gives a sample, or a member that a payload lacks, its default value. */
#include "api/tools/idl/backend/serialiser.h"

static void reset_value(struct bora_generator *g, const struct bora_model_type *type,
                        const char *value)
{
    type = bora_resolve(type);
    if (type->width && type->kind != BORA_KIND_BITSET) {
        g->language->assign(g, type, value, (struct bora_value){.integer = type->default_literal});
    } else if (g->language->clear(g, type, value)) {
        return;
    } else if (type->kind == BORA_KIND_ARRAY) {
        unsigned braces;
        reset_value(g, bora_flatten(type, NULL), bora_gen_loop(g, type, value, NULL, &braces));
        bora_gen_close(g, braces);
    } else {
        bora_gen_try(g, "%s(in, %s)", bora_gen_call(g, BORA_GEN_RESET, type),
                     bora_gen_address(g, value));
    }
}

void bora_gen_reset_member(struct bora_generator *g, const struct bora_model_type *owner,
                           const struct bora_member *member)
{
    if (member->optional) {
        g->language->remove_member(g, owner, member);
        return;
    }
    /* A default that contains itself has no end. */
    bool may_recurse = member->external && owner->layout.refers_forward;
    if (may_recurse)
        bora_gen_descend(g, owner, "in");
    g->language->allocate_member(g, owner, member);
    if (member->defaults)
        g->language->assign_defaults(g, owner, member);
    else
        reset_value(g, member->type, g->language->value(g, owner, member));
    if (may_recurse)
        bora_gen_line(g, "in->depth--;");
}

void bora_gen_reset(struct bora_generator *g, const struct bora_model_type *type)
{
    bora_gen_line(g, "(void)in;");
    if (type->kind == BORA_KIND_UNION) {
        struct bora_value first = {.integer = bora_resolve(type->element)->default_literal};
        g->language->select(g, type, bora_gen_literal(g, type->element, first), false);
        const struct bora_member *member = bora_select(type, first.integer);
        if (member)
            bora_gen_reset_member(g, type, member);
    } else {
        if (g->language->zero_padding)
            g->language->zero_padding(g, type);
        else
            bora_gen_line(g, "(void)sample;");
        for (size_t i = 0; i < type->member_count; i++)
            bora_gen_reset_member(g, type, &type->members[i]);
    }
    bora_gen_line(g, "return true;");
}
