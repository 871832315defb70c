#include "ext/compare/output/setup.h"

#include "ext/compare/judge/traits.h"
#include "loaders/read/json/json_write.h"

enum { MOST_OF_A_KIND = 5, MOST_LONE_BYTES = 8 << 20, STATISTIC_SIZE = 48 };

static const char *const kind_names[TD_SETUP_KINDS] = {"argument", "class", "dtype", "shape",
                                                       "weight"};

/* The first of `count` places with the same two values. */
typedef struct difference {
    td_text target, golden, name, module;
    int64_t count;
} difference;

typedef struct lone_module {
    td_text class_name;
    bool is_target;
} lone_module;

static int add(td_setup *setup, td_setup_kind kind, difference found) {
    td_map *listed = &setup->differences[kind];
    setup->key.size = 0;
    td_buffer_add(&setup->key, found.target);
    td_buffer_add_char(&setup->key, '\0');
    td_buffer_add(&setup->key, found.golden);
    if (setup->key.failed) return SQLITE_NOMEM;
    difference *known = td_map_find(listed, td_buffer_text(&setup->key));
    if (known || listed->count == MOST_OF_A_KIND) {
        ++*(known ? &known->count : &setup->unlisted);
        return SQLITE_OK;
    }
    td_text *texts[] = {&found.target, &found.golden, &found.name, &found.module};
    for (size_t i = 0; i < TD_COUNT(texts); i++)
        if (!td_arena_keep(&listed->arena, texts[i])) return SQLITE_NOMEM;
    known = td_map_put(listed, td_buffer_text(&setup->key), sizeof *known);
    if (!known) return SQLITE_NOMEM;
    *known = found;
    known->count = 1;
    return SQLITE_OK;
}

static int add_item(td_setup *setup, td_setup_kind kind, const td_match *match, td_text target,
                    td_text golden) {
    const td_op *op = match->target ? match->op : match->golden_op;
    td_text module = td_dump_key_is_module(op->key) ? TD_NO_TEXT : op->parent;
    return add(setup, kind, (difference){target, golden, td_match_leaf(match)->name, module, 0});
}

static int add_classes(td_setup *setup, const td_op *op, td_text target, td_text golden) {
    return add(setup, TD_SETUP_CLASS, (difference){target, golden, .name = td_op_path(op)});
}

/* Modules whose tensors differ in number or shape are not paired, but may share their place. */
static int watch_lone_module(td_setup *setup, const td_op *op, bool is_target) {
    td_text path = td_op_path(op), class_name = td_op_class_name(op);
    if (path.size == 0) return SQLITE_OK;
    if (td_map_bytes(&setup->lone_modules) > MOST_LONE_BYTES) td_map_free(&setup->lone_modules);
    lone_module *first = td_map_put(&setup->lone_modules, path, sizeof *first);
    if (!first) return SQLITE_NOMEM;
    if (!first->class_name.data) {
        *first = (lone_module){class_name, is_target};
        return td_arena_keep(&setup->lone_modules.arena, &first->class_name) ? SQLITE_OK
                                                                             : SQLITE_NOMEM;
    }
    if (first->is_target == is_target || td_text_equal(first->class_name, class_name))
        return SQLITE_OK;
    return is_target ? add_classes(setup, op, class_name, first->class_name)
                     : add_classes(setup, op, first->class_name, class_name);
}

static td_text value_of(const td_leaf *leaf) {
    if (!leaf) return td_text_of("nothing");
    return leaf->text.data ? leaf->text : td_text_of(leaf->is_tensor ? "a tensor" : "None");
}

/* An argument without a partner is one that the other run does not pass, or passes in another
 * type. Such a pair has a match for each side, of which the target's speaks for both. */
static int watch_lone_argument(td_setup *setup, const td_match *match) {
    const td_leaf *leaf = td_match_leaf(match), *other = match->retyped;
    if (other ? !match->target : !leaf->text.data) return SQLITE_OK;
    if (td_leaf_is_incidental(match->target ? match->op : match->golden_op, leaf)) return SQLITE_OK;
    if (other && leaf->is_tensor && other->is_tensor)
        return add_item(setup, TD_SETUP_DTYPE, match, leaf->dtype, other->dtype);
    if (other && leaf->known && other->known && leaf->of[TD_MAX] == other->of[TD_MAX])
        return SQLITE_OK;
    return add_item(setup, TD_SETUP_ARGUMENT, match, value_of(match->target),
                    value_of(match->target ? other : leaf));
}

static td_text describe_weight(const td_match *match, const td_leaf *leaf,
                               char text[STATISTIC_SIZE]) {
    td_statistic shown = match->evidence == TD_BY_STATISTIC ? match->worst : TD_NORM;
    if (match->checksums_differ && !(match->error > match->tolerance))
        sqlite3_snprintf(STATISTIC_SIZE, text, "checksum %.*s", TD_QUOTE(leaf->checksum));
    else if (match->evidence == TD_BY_ELEMENTS && leaf == match->target)
        sqlite3_snprintf(STATISTIC_SIZE, text, "elements up to %.3g apart",
                         match->files->largest_difference);
    else if (match->evidence == TD_BY_ELEMENTS)
        return td_text_of("the golden's");
    else
        sqlite3_snprintf(STATISTIC_SIZE, text, "%s %.7g", td_statistic_name(shown),
                         leaf->of[shown]);
    return td_text_of(text);
}

static int watch_tensor(td_setup *setup, const td_match *match, bool has_diverged) {
    const td_leaf *target = match->target, *golden = match->golden;
    int rc = SQLITE_OK;
    if (target->type && golden->type && target->type != golden->type)
        rc = add_item(setup, TD_SETUP_DTYPE, match, td_text_of(target->type->name),
                      td_text_of(golden->type->name));
    if (rc != SQLITE_OK || match->verdict != TD_ERROR || td_is_result(target->role)) return rc;
    /* After a divergence, other shapes are mostly its effects. */
    bool is_parameter = target->role == TD_PARAMETER;
    if (match->evidence == TD_BY_SHAPE && (is_parameter || !has_diverged))
        return add_item(setup, TD_SETUP_SHAPE, match, target->shape, golden->shape);
    /* A dump without modules shows a weight only as an argument of its layer's function. */
    bool is_weight = is_parameter || (!td_op_module(match->op).data && !has_diverged &&
                                      td_op_takes_weight(match->op, target));
    if (!is_weight) return SQLITE_OK;
    char ours[STATISTIC_SIZE], theirs[STATISTIC_SIZE];
    return add_item(setup, TD_SETUP_WEIGHT, match, describe_weight(match, target, ours),
                    describe_weight(match, golden, theirs));
}

static int watch_match(td_setup *setup, const td_match *match, bool has_diverged) {
    if (td_is_matched(match) && match->target->is_tensor && match->golden->is_tensor)
        return watch_tensor(setup, match, has_diverged);
    if (td_is_result(td_match_leaf(match)->role)) return SQLITE_OK;
    if (!td_is_matched(match)) return watch_lone_argument(setup, match);
    if (match->verdict != TD_ERROR) return SQLITE_OK;
    return add_item(setup, TD_SETUP_ARGUMENT, match, value_of(match->target),
                    value_of(match->golden));
}

int td_setup_watch(td_setup *setup, const td_op_matches *call, bool has_diverged) {
    const td_op *op = call->op ? call->op : call->golden_op;
    if (!setup->has_step) setup->step = call->rank_step.step;
    setup->has_step = true;
    if (call->rank_step.step != setup->step || op->direction != TD_FORWARD) return SQLITE_OK;
    if (!call->op || !call->golden_op) return watch_lone_module(setup, op, call->op != NULL);
    if (call->is_guess) return SQLITE_OK;

    int rc = SQLITE_OK;
    if (td_classes_differ(op, call->golden_op))
        rc = add_classes(setup, op, td_op_class_name(op), td_op_class_name(call->golden_op));
    TD_EACH_MATCH (match, call)
        if (rc == SQLITE_OK) rc = watch_match(setup, match, has_diverged);
    return rc;
}

static void write_difference(td_buffer *out, td_setup_kind kind, const difference *found) {
    td_buffer_add_char(out, '{');
    td_json_write_string_member(out, "kind", kind_names[kind]);
    td_json_write_string_member(out, "target", found->target.data ? found->target.data : "");
    td_json_write_string_member(out, "golden", found->golden.data ? found->golden.data : "");
    td_json_write_string_member(out, "name", found->name.data ? found->name.data : "");
    if (found->module.data) td_json_write_string_member(out, "module", found->module.data);
    td_json_write_int_member(out, "count", found->count);
    td_buffer_add_char(out, '}');
}

void td_setup_write(const td_setup *setup, td_buffer *out) {
    td_json_write_key(out, td_text_of("setup"));
    td_buffer_add_char(out, '[');
    size_t start = out->size;
    for (td_setup_kind kind = TD_SETUP_ARGUMENT; kind < TD_SETUP_KINDS; kind++) {
        const difference *found = td_map_first(&setup->differences[kind]);
        for (; found; found = td_map_next(found)) {
            if (out->size > start) td_buffer_add_char(out, ',');
            write_difference(out, kind, found);
        }
    }
    td_buffer_add_char(out, ']');
    td_json_write_int_member(out, "more_setup", setup->unlisted);
}

void td_setup_free(td_setup *setup) {
    for (td_setup_kind kind = TD_SETUP_ARGUMENT; kind < TD_SETUP_KINDS; kind++)
        td_map_free(&setup->differences[kind]);
    td_map_free(&setup->lone_modules);
    td_buffer_free(&setup->key);
}
