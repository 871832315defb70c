#include "ext/compare/pair/outline.h"

#include "ext/compare/input/run.sql.h"
#include "ext/compare/pair/scopes.h"
#include "ext/compare/pair/translate.h"
#include "ext/scalars/ops.h"

#include <math.h>
#include <stdlib.h>

enum { TARGET = 1, GOLDEN = 2 };

typedef struct outliner {
    const td_compare_options *options;
    bool is_across_frameworks;
    td_translator translator;
    td_map modules; /* to the sides that have such a parent */
    td_buffer stem, parent, scope, text;

    /* These describe the current side. */
    td_sequence *sequence;
    td_outline *outline;
    td_scopes scopes;
    td_map forwards; /* the digest of a stem and a call number to the index of that op */
} outliner;

static uint64_t digest_of(const td_buffer *text) {
    return td_hash(td_buffer_text(text));
}

/* The stem of the op's module goes to `self->parent`, which is empty if there is none. */
static int translate_names(outliner *self, const td_op *op, const td_api_rule **rule) {
    self->parent.size = 0;
    int rc = td_translate(&self->translator, op->key, &self->stem, rule);
    if (rc != SQLITE_OK || !op->parent.data || !td_dump_key_is_module(op->parent)) return rc;
    return td_translate(&self->translator, op->parent, &self->parent, NULL);
}

static int note_modules(void *context, size_t index, const td_op *op) {
    (void)index;
    outliner *self = context;
    int rc = translate_names(self, op, NULL);
    if (rc == SQLITE_OK && td_dump_key_is_module(op->key))
        rc = td_scopes_note(&self->scopes, td_buffer_text(&self->stem));
    if (rc == SQLITE_OK && self->parent.size > 0)
        rc = td_scopes_note(&self->scopes, td_buffer_text(&self->parent));
    return rc;
}

/* Its module's path, the function of the framework that called it if one did, and its bare name. */
static int write_api_scope(outliner *self, const td_op *op) {
    td_buffer *scope = &self->scope;
    td_text stem = td_buffer_text(&self->stem);
    td_buffer_add(scope, td_module_path(td_buffer_text(&self->parent)));
    if (scope->size > 0) td_buffer_add_char(scope, '.');
    size_t path_size = scope->size;
    int rc = td_run_select(self->sequence->run, select_text_sql, TD_TUPLE(td_int(op->stack_id)),
                           &self->text);
    if (rc == SQLITE_OK) rc = td_library_function(td_buffer_text(&self->text), scope);
    if (scope->size > path_size) td_buffer_add_char(scope, '.');
    td_buffer_add(scope, td_text_take_last(&stem, '.'));
    return rc;
}

static int find_scope(outliner *self, const td_op *op, uint64_t *digest) {
    bool is_module = td_dump_key_is_module(op->key);
    self->scope.size = 0;
    if (is_module) td_buffer_add(&self->scope, td_module_path(td_buffer_text(&self->stem)));
    int rc = is_module ? SQLITE_OK : write_api_scope(self, op);
    if (rc == SQLITE_OK)
        rc = td_scopes_translate(&self->scopes, td_buffer_text(&self->scope), &self->text);
    *digest = td_mix(digest_of(&self->text), is_module);
    return self->scope.failed ? SQLITE_NOMEM : rc;
}

static int64_t call_number(const td_op *op) {
    td_text key = op->key;
    if (op->is_static) return op->task;
    if (!td_text_is_digits(td_text_take_last(&key, '.')))
        return key.data ? td_cut_call_number(&key) : 0;
    key = op->key;
    return td_cut_call_number(&key);
}

static int find_forward(outliner *self, int32_t index, td_op_outline *outlined) {
    uint64_t call = td_mix(digest_of(&self->stem), (uint64_t)outlined->call);
    if (outlined->direction == TD_BACKWARD) {
        const int32_t *forward = td_map_find(&self->forwards, TD_KEY(call));
        if (forward) outlined->forward = *forward;
    } else if (outlined->direction == TD_FORWARD) {
        int32_t *forward = td_map_put(&self->forwards, TD_KEY(call), sizeof *forward);
        if (!forward) return SQLITE_NOMEM;
        *forward = index;
    }
    return SQLITE_OK;
}

static int find_kind(outliner *self, const td_op *op, td_op_outline *outlined) {
    uint64_t kind = digest_of(&self->stem);
    int rc = SQLITE_OK;
    if (self->options->mappings.layer.is_on && !op->is_static) {
        /* A backward has no stack, so it borrows the scope of its forward. */
        if (outlined->forward != TD_NO_INDEX)
            kind = self->outline->ops[outlined->forward].kind;
        else
            rc = find_scope(self, op, &kind);
    } else if (self->options->pairing == TD_FUZZY && td_dump_key_is_module(op->key)) {
        /* msprobe drops the part before the direction, which here is the class. */
        if (op->direction != TD_PARAMETERS_GRAD)
            kind = td_hash(td_module_path(td_buffer_text(&self->stem)));
        kind = td_mix(kind, (uint64_t)outlined->call);
    }
    uint64_t direction = td_hash(td_text_of(td_direction_word(op->direction)));
    outlined->kind = op->direction == TD_FORWARD ? kind : td_mix(kind, direction);
    return rc;
}

static int find_module(outliner *self, td_op_outline *outlined) {
    if (self->parent.size == 0 || outlined->is_named || outlined->direction != TD_FORWARD)
        return SQLITE_OK;
    outlined->module = digest_of(&self->parent);
    int *sides = td_map_put(&self->modules, TD_KEY(outlined->module), sizeof *sides);
    if (!sides) return SQLITE_NOMEM;
    *sides |= self->translator.is_target ? TARGET : GOLDEN;
    return SQLITE_OK;
}

static td_text type_class_of(const outliner *self, const td_leaf *leaf) {
    const td_compare_options *options = self->options;
    if (options->mappings.data.is_on || options->mappings.layer.is_on) return TD_NO_TEXT;
    if (!leaf->type) return leaf->dtype;
    td_text family = td_text_of(leaf->type->family);
    if (self->is_across_frameworks) return td_text_is(family, "uint") ? td_text_of("int") : family;
    if (!td_text_is(family, "float")) return td_text_of(leaf->type->name);
    if (options->pairing != TD_EXACT && options->pairing != TD_FUZZY) return family;
    td_precision precision = td_precision_of(leaf->type);
    return precision >= TD_SINGLE && precision <= TD_BFLOAT ? family : td_text_of(leaf->type->name);
}

static uint64_t place_of(const td_op *op, const td_leaf *leaf, const td_api_rule *rule) {
    td_text place = td_leaf_place(op, leaf);
    if (!rule || rule->places.count == 0) return td_hash(place);
    const td_text *mapped = td_map_find(&rule->places, place);
    return mapped ? td_hash(*mapped) : ~td_hash(place);
}

static void outline_leaves(outliner *self, const td_op *op, const td_api_rule *rule,
                           td_op_outline *outlined) {
    for (const td_leaf *leaf = op->leaves; leaf < op->leaves + op->count; leaf++) {
        self->outline->leaves[self->outline->leaf_count++] = (td_leaf_outline){
            place_of(op, leaf, rule), (uint32_t)td_hash(type_class_of(self, leaf)), TD_NO_INDEX};
        outlined->values = (uint32_t)td_mix(outlined->values, td_leaf_digest(leaf));
        if (!leaf->is_tensor) continue;
        outlined->shapes = (uint32_t)td_mix(outlined->shapes, td_hash(leaf->shape));
        float size = (float)fabs(leaf->of[TD_NORM]);
        if (isfinite(size))
            *(td_is_result(leaf->role) ? &outlined->output_size : &outlined->input_size) += size;
    }
}

static int outline_op(void *context, size_t index, const td_op *op) {
    outliner *self = context;
    const td_api_rule *rule = NULL;
    td_op_outline *outlined = &self->outline->ops[self->outline->count++];
    *outlined = (td_op_outline){
        .call = call_number(op),
        .first_leaf = self->outline->leaf_count,
        .leaf_count = (int32_t)op->count,
        .forward = TD_NO_INDEX,
        .partner = TD_NO_INDEX,
        .direction = op->direction,
        .is_named = op->is_static || td_dump_key_is_module(op->key),
    };
    td_text path = self->is_across_frameworks ? TD_NO_TEXT : td_op_path(op);
    if (path.size > 0) outlined->path = (uint32_t)td_hash(path);
    int rc = translate_names(self, op, &rule);
    if (rc == SQLITE_OK) rc = find_forward(self, (int32_t)index, outlined);
    if (rc == SQLITE_OK) rc = find_kind(self, op, outlined);
    if (rc == SQLITE_OK) rc = find_module(self, outlined);
    outline_leaves(self, op, rule, outlined);
    return rc;
}

static int outline_side(outliner *self, td_sequence *sequence, td_outline *outline) {
    const td_mappings *mappings = &self->options->mappings;
    if (sequence->count > INT32_MAX || sequence->leaf_count > INT32_MAX) return SQLITE_NOMEM;
    outline->ops = calloc(sequence->count + 1, sizeof *outline->ops);
    outline->leaves = calloc(sequence->leaf_count + 1, sizeof *outline->leaves);
    if (!outline->ops || !outline->leaves) return SQLITE_NOMEM;

    self->sequence = sequence;
    self->outline = outline;
    self->scopes.rules = self->translator.is_target ? &mappings->classes : NULL;
    int rc = mappings->layer.is_on ? td_sequence_visit(sequence, note_modules, self) : SQLITE_OK;
    if (rc == SQLITE_OK) rc = td_sequence_visit(sequence, outline_op, self);
    td_scopes_free(&self->scopes);
    td_map_free(&self->forwards);
    return rc;
}

static void forget_unshared_modules(const outliner *self, td_outline *outline) {
    for (td_op_outline *op = outline->ops; op < outline->ops + outline->count; op++) {
        const int *sides = op->module ? td_map_find(&self->modules, TD_KEY(op->module)) : NULL;
        if (sides && *sides != (TARGET | GOLDEN)) op->module = 0;
    }
}

int td_outline_both(td_sequence *target, td_sequence *golden, const td_compare_options *options,
                    td_outline *target_outline, td_outline *golden_outline) {
    outliner self = {
        .options = options,
        .is_across_frameworks = target->run->is_mindspore != golden->run->is_mindspore,
        .translator.mappings = &options->mappings,
    };
    int rc = outline_side(&self, golden, golden_outline);
    self.translator.is_target = true;
    if (rc == SQLITE_OK) rc = outline_side(&self, target, target_outline);
    if (rc == SQLITE_OK) {
        forget_unshared_modules(&self, target_outline);
        forget_unshared_modules(&self, golden_outline);
    }

    td_buffer *buffers[] = {&self.stem, &self.parent, &self.scope, &self.text};
    for (size_t i = 0; i < TD_COUNT(buffers); i++)
        td_buffer_free(buffers[i]);
    td_translator_free(&self.translator);
    td_map_free(&self.modules);
    return rc;
}

void td_outline_free(td_outline *outline) {
    free(outline->ops);
    free(outline->leaves);
    *outline = (td_outline){0};
}

int32_t td_outline_owner(const td_outline *outline, int32_t leaf) {
    int32_t low = 0, high = outline->count - 1;
    while (low < high) {
        int32_t middle = high - (high - low) / 2;
        if (outline->ops[middle].first_leaf <= leaf)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}
