#include "loaders/read/pickle/pickle.h"

#include "loaders/base/buffer.h"
#include "loaders/base/map.h"
#include "loaders/read/binary.h"

#include <stdlib.h>

enum opcode {
    MARK = '(',
    EMPTY_TUPLE = ')',
    STOP = '.',
    BININT = 'J',
    BININT1 = 'K',
    BININT2 = 'M',
    BINPERSID = 'Q',
    REDUCE = 'R',
    BINUNICODE = 'X',
    GLOBAL = 'c',
    BINGET = 'h',
    LONG_BINGET = 'j',
    BINPUT = 'q',
    LONG_BINPUT = 'r',
    TUPLE = 't',
    PROTO = 0x80,
    TUPLE1 = 0x85,
    TUPLE2 = 0x86,
    TUPLE3 = 0x87,
    NEWTRUE = 0x88,
    NEWFALSE = 0x89,
    LONG1 = 0x8a,
};

typedef struct machine {
    td_pickle *pickle;
    td_text rest;
    int64_t opcode_at;
    td_pickled *stack;
    size_t depth, capacity;
    td_map memo;
    td_error *err;
} machine;

#define refuse(self, ...) td_fail_at((self)->err, TD_DAMAGED, (self)->opcode_at, __VA_ARGS__)

static int fail_malformed(machine *self) {
    return refuse(self, "the pickle is malformed");
}

static int take_bytes(machine *self, size_t size, td_text *bytes) {
    if (size > self->rest.size) return refuse(self, "the pickle ends early");
    *bytes = (td_text){self->rest.data, size};
    self->rest = td_text_between(td_text_end(*bytes), td_text_end(self->rest));
    return SQLITE_OK;
}

static int take_unsigned(machine *self, size_t size, int64_t *number) {
    td_text bytes;
    int rc = take_bytes(self, size, &bytes);
    *number = rc == SQLITE_OK ? td_little_endian(bytes.data, size) : 0;
    return rc;
}

static int push(machine *self, td_pickled value) {
    if (!TD_RESERVE(self->stack, self->capacity, self->depth + 1)) return SQLITE_NOMEM;
    self->stack[self->depth++] = value;
    return SQLITE_OK;
}

/* Whether the value so far below the top is of this kind. */
static bool holds(const machine *self, size_t below, td_pickled_kind kind) {
    return below < self->depth && self->stack[self->depth - 1 - below].kind == kind;
}

static int push_integer(machine *self, size_t size, bool is_signed) {
    if (size > sizeof(int64_t)) return refuse(self, "the pickle has a number beyond 64 bits");
    td_pickled value = {.kind = TD_PICKLED_INTEGER};
    int rc = take_unsigned(self, size, &value.integer);
    if (is_signed && size > 0 && size < sizeof(int64_t) && value.integer >> (8 * size - 1))
        value.integer -= INT64_C(1) << 8 * size;
    return rc == SQLITE_OK ? push(self, value) : rc;
}

static int push_long(machine *self) {
    int64_t size;
    int rc = take_unsigned(self, 1, &size);
    return rc == SQLITE_OK ? push_integer(self, (size_t)size, true) : rc;
}

static int push_string(machine *self) {
    td_pickled value = {.kind = TD_PICKLED_STRING};
    int64_t size;
    int rc = take_unsigned(self, 4, &size);
    if (rc == SQLITE_OK) rc = take_bytes(self, (size_t)size, &value.text);
    return rc == SQLITE_OK ? push(self, value) : rc;
}

static int push_global(machine *self) {
    td_pickled value = {.kind = TD_PICKLED_GLOBAL};
    value.module = td_text_take_first(&self->rest, '\n');
    value.text = td_text_take_first(&self->rest, '\n');
    if (!self->rest.data) return refuse(self, "the pickle ends early");
    if (self->pickle->allows(&value)) return push(self, value);
    return refuse(self, "the pickle names %.*s.%.*s, which is no part of a tensor that can be read",
                  TD_QUOTE(value.module), TD_QUOTE(value.text));
}

/* How many values lie above the latest mark, or in the whole stack if it has none. */
static size_t above_mark(const machine *self, size_t most) {
    size_t count = 0;
    while (count < most && count < self->depth && !holds(self, count, TD_PICKLED_MARK))
        count++;
    return count;
}

/* Replaces the top `count` values, and so many marks below them, with a tuple. */
static int push_tuple(machine *self, size_t count, size_t marks) {
    if (above_mark(self, count) < count || count + marks > self->depth) return fail_malformed(self);
    td_pickled *items = NULL;
    if (count > 0) {
        items = td_arena_alloc(&self->pickle->arena, count * sizeof *items);
        if (!items) return SQLITE_NOMEM;
        memcpy(items, self->stack + self->depth - count, count * sizeof *items);
    }
    self->depth -= count + marks;
    return push(self, (td_pickled){TD_PICKLED_TUPLE, .items = items, .count = count});
}

static int remember(machine *self, size_t slot_size) {
    int64_t slot;
    int rc = take_unsigned(self, slot_size, &slot);
    if (rc != SQLITE_OK) return rc;
    if (above_mark(self, 1) == 0) return fail_malformed(self);
    td_pickled *kept = td_map_put(&self->memo, TD_KEY(slot), sizeof *kept);
    if (!kept) return SQLITE_NOMEM;
    *kept = self->stack[self->depth - 1];
    return SQLITE_OK;
}

static int recall(machine *self, size_t slot_size) {
    int64_t slot;
    int rc = take_unsigned(self, slot_size, &slot);
    if (rc != SQLITE_OK) return rc;
    const td_pickled *kept = td_map_find(&self->memo, TD_KEY(slot));
    return kept ? push(self, *kept) : fail_malformed(self);
}

static int make_persistent(machine *self) {
    if (!holds(self, 0, TD_PICKLED_TUPLE)) return fail_malformed(self);
    self->stack[self->depth - 1].kind = TD_PICKLED_PERSISTENT;
    return SQLITE_OK;
}

static int record_call(machine *self) {
    if (!holds(self, 0, TD_PICKLED_TUPLE) || !holds(self, 1, TD_PICKLED_GLOBAL))
        return fail_malformed(self);
    td_pickled arguments = self->stack[--self->depth];
    td_pickled *call = &self->stack[self->depth - 1];
    call->kind = TD_PICKLED_CALL;
    call->items = arguments.items;
    call->count = arguments.count;
    return SQLITE_OK;
}

/* SQLITE_DONE at the end of the pickle. */
static int step(machine *self, int64_t opcode) {
    int64_t version;
    switch (opcode) {
    case PROTO:
        return take_unsigned(self, 1, &version);
    case GLOBAL:
        return push_global(self);
    case BINUNICODE:
        return push_string(self);
    case BININT1:
    case BININT2:
        return push_integer(self, opcode == BININT1 ? 1 : 2, false);
    case BININT:
        return push_integer(self, 4, true);
    case LONG1:
        return push_long(self);
    case NEWTRUE:
    case NEWFALSE:
        return push(self, (td_pickled){TD_PICKLED_INTEGER, .integer = opcode == NEWTRUE});
    case MARK:
        return push(self, (td_pickled){.kind = TD_PICKLED_MARK});
    case TUPLE:
        return push_tuple(self, above_mark(self, SIZE_MAX), 1);
    case EMPTY_TUPLE:
        return push_tuple(self, 0, 0);
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:
        return push_tuple(self, (size_t)(opcode - TUPLE1 + 1), 0);
    case BINPUT:
    case LONG_BINPUT:
        return remember(self, opcode == BINPUT ? 1 : 4);
    case BINGET:
    case LONG_BINGET:
        return recall(self, opcode == BINGET ? 1 : 4);
    case BINPERSID:
        return make_persistent(self);
    case REDUCE:
        return record_call(self);
    case STOP:
        return above_mark(self, 1) == 1 ? SQLITE_DONE : fail_malformed(self);
    default:
        return refuse(self, "the pickle holds something other than one tensor (opcode 0x%02x)",
                      (unsigned)opcode);
    }
}

int td_pickle_decode(td_pickle *pickle, td_pickled *value, td_error *err) {
    machine self = {.pickle = pickle, .rest = pickle->bytes, .err = err};
    int rc = SQLITE_OK;
    while (rc == SQLITE_OK) {
        int64_t opcode;
        self.opcode_at = pickle->start + (self.rest.data - pickle->bytes.data);
        rc = take_unsigned(&self, 1, &opcode);
        if (rc == SQLITE_OK) rc = step(&self, opcode);
    }
    if (rc == SQLITE_DONE) *value = self.stack[self.depth - 1];
    free(self.stack);
    td_map_free(&self.memo);
    return rc == SQLITE_DONE ? SQLITE_OK : rc;
}
