/* A pickle is a program for a stack machine, and Python's module pickletools describes its opcodes.
 * The memo holds values that later opcodes refer to by number. */
#include "loaders/read/pickle/pickle.h"

#include "loaders/base/buffer.h"
#include "loaders/base/word.h"

#include <stdlib.h>

enum opcode {
    MARK = '(',
    EMPTY_TUPLE = ')',
    STOP = '.',
    POP = '0',
    POP_MARK = '1',
    DUP = '2',
    BINBYTES = 'B',
    SHORT_BINBYTES = 'C',
    BINFLOAT = 'G',
    BININT = 'J',
    BININT1 = 'K',
    BININT2 = 'M',
    NONE = 'N',
    BINPERSID = 'Q',
    REDUCE = 'R',
    BINSTRING = 'T',
    SHORT_BINSTRING = 'U',
    BINUNICODE = 'X',
    EMPTY_LIST = ']',
    APPEND = 'a',
    BUILD = 'b',
    GLOBAL = 'c',
    APPENDS = 'e',
    BINGET = 'h',
    LONG_BINGET = 'j',
    BINPUT = 'q',
    LONG_BINPUT = 'r',
    SETITEM = 's',
    TUPLE = 't',
    SETITEMS = 'u',
    EMPTY_DICT = '}',
    PROTO = 0x80,
    NEWOBJ = 0x81,
    EXT1 = 0x82,
    EXT2 = 0x83,
    EXT4 = 0x84,
    TUPLE1 = 0x85,
    TUPLE2 = 0x86,
    TUPLE3 = 0x87,
    NEWTRUE = 0x88,
    NEWFALSE = 0x89,
    LONG1 = 0x8a,
    LONG4 = 0x8b,
    SHORT_BINUNICODE = 0x8c,
    BINUNICODE8 = 0x8d,
    BINBYTES8 = 0x8e,
    EMPTY_SET = 0x8f,
    ADDITEMS = 0x90,
    FROZENSET = 0x91,
    NEWOBJ_EX = 0x92,
    STACK_GLOBAL = 0x93,
    MEMOIZE = 0x94,
    FRAME = 0x95,
    BYTEARRAY8 = 0x96,
    NEXT_BUFFER = 0x97,
};

enum { OLDEST_PROTOCOL = 2, NEWEST_PROTOCOL = 5 };

/* In place of a number of values: all that lie above the latest mark, which is dropped too. */
#define MARKED SIZE_MAX

/* Values so common that one copy serves a whole pickle. */
typedef struct constants {
    td_pickled none, cycle, bools[2], small_integers[256];
} constants;

typedef struct value_list {
    td_pickled **values;
    size_t count, capacity;
} value_list;

typedef struct decoder {
    td_text rest;
    bool is_too_large; /* `rest` has been cut at the limit */
    int64_t opcode_at;
    value_list stack; /* NULL is a mark */
    value_list memo;  /* NULL is a number that is not in use */
    constants *constants;
    td_arena *arena;
    td_error *err;
} decoder;

#define refuse(self, ...) td_fail_at((self)->err, TD_DAMAGED, (self)->opcode_at, __VA_ARGS__)
#define refuse_limit(self, ...) refuse(self, "the pickle is beyond a limit: " __VA_ARGS__)

static int fail_malformed(decoder *self) {
    return refuse(self, "the pickle is malformed");
}

static int fail_at_end(decoder *self) {
    if (self->is_too_large) return refuse_limit(self, "it has over %d MB", TD_PICKLE_LARGEST_MB);
    return refuse(self, "the pickle ends early");
}

/* Reading the bytes */

static int take_bytes(decoder *self, uint64_t size, td_text *bytes) {
    *bytes = (td_text){self->rest.data, 0};
    if (size > self->rest.size) return fail_at_end(self);
    bytes->size = size;
    self->rest = td_text_between(td_text_end(*bytes), td_text_end(self->rest));
    return SQLITE_OK;
}

static int take_unsigned(decoder *self, size_t size, uint64_t *number) {
    td_text bytes;
    int rc = take_bytes(self, size, &bytes);
    *number = td_little_endian(bytes.data, bytes.size);
    return rc;
}

/* Bytes that follow their length, which has `length_size` bytes itself. */
static int take_counted(decoder *self, size_t length_size, td_text *bytes) {
    uint64_t length;
    int rc = take_unsigned(self, length_size, &length);
    return rc == SQLITE_OK ? take_bytes(self, length, bytes) : rc;
}

static int check_protocol(decoder *self) {
    uint64_t version;
    int rc = take_unsigned(self, 1, &version);
    if (rc != SQLITE_OK || version <= NEWEST_PROTOCOL) return rc;
    return refuse(self, "the pickle has protocol %d; only %d to %d are read", (int)version,
                  OLDEST_PROTOCOL, NEWEST_PROTOCOL);
}

/* A frame only tells a reader how much to fetch at once. */
static int check_frame(decoder *self) {
    uint64_t size;
    int rc = take_unsigned(self, sizeof size, &size);
    return rc == SQLITE_OK && size > self->rest.size ? fail_at_end(self) : rc;
}

/* Memory */

static int check_memory(decoder *self, uint64_t more) {
    size_t lists = (self->stack.capacity + self->memo.capacity) * sizeof(td_pickled *);
    if (self->arena->bytes + lists + more <= (size_t)TD_PICKLE_MEMORY_MB << 20) return SQLITE_OK;
    return refuse_limit(self, "its values need over %d MB", TD_PICKLE_MEMORY_MB);
}

static int reserve(decoder *self, value_list *list, uint64_t count) {
    if (count <= list->capacity) return SQLITE_OK;
    int rc = check_memory(self, count * sizeof(td_pickled *));
    if (rc != SQLITE_OK) return rc;
    bool has_grown = td_array_grow(&list->values, &list->capacity, count, sizeof(td_pickled *));
    return has_grown ? SQLITE_OK : SQLITE_NOMEM;
}

static int new_value(decoder *self, td_pickled value, td_pickled **copy) {
    int rc = check_memory(self, sizeof value);
    if (rc != SQLITE_OK) return rc;
    *copy = td_arena_alloc(self->arena, sizeof value);
    if (!*copy) return SQLITE_NOMEM;
    **copy = value;
    return SQLITE_OK;
}

/* Most containers are filled at once and get just the room that they need. Others double. */
static int add_items(decoder *self, td_pickled *container, td_pickled **items, size_t count) {
    if (count == 0) return SQLITE_OK;
    size_t used = container->count;
    if (used + count > container->capacity) {
        size_t capacity = used + (count > used ? count : used);
        int rc = check_memory(self, capacity * sizeof(td_pickled *));
        if (rc != SQLITE_OK) return rc;
        td_pickled **room = td_arena_alloc(self->arena, capacity * sizeof(td_pickled *));
        if (!room) return SQLITE_NOMEM;
        if (used > 0) memcpy(room, container->items, used * sizeof(td_pickled *));
        container->items = room;
        container->capacity = (uint32_t)capacity;
    }
    memcpy(container->items + used, items, count * sizeof(td_pickled *));
    container->count += (uint32_t)count;
    return SQLITE_OK;
}

static int make_constants(decoder *self) {
    constants *made = self->constants = td_arena_alloc(self->arena, sizeof *made);
    if (!made) return SQLITE_NOMEM;
    made->none = (td_pickled){.kind = TD_PICKLED_NONE};
    made->cycle = (td_pickled){.kind = TD_PICKLED_CYCLE};
    for (size_t i = 0; i < TD_COUNT(made->bools); i++)
        made->bools[i] = (td_pickled){TD_PICKLED_BOOL, .integer = (int64_t)i};
    for (size_t i = 0; i < TD_COUNT(made->small_integers); i++)
        made->small_integers[i] = (td_pickled){TD_PICKLED_INTEGER, .integer = (int64_t)i};
    return SQLITE_OK;
}

/* The stack and the memo */

static int push(decoder *self, td_pickled *value) {
    int rc = reserve(self, &self->stack, self->stack.count + 1);
    if (rc == SQLITE_OK) self->stack.values[self->stack.count++] = value;
    return rc;
}

static int push_new(decoder *self, td_pickled value) {
    td_pickled *copy;
    int rc = new_value(self, value, &copy);
    return rc == SQLITE_OK ? push(self, copy) : rc;
}

/* The value so far below the top. NULL for a mark, or if there is none. */
static td_pickled *peek(const decoder *self, size_t below) {
    return below < self->stack.count ? self->stack.values[self->stack.count - 1 - below] : NULL;
}

/* Takes `count` values, or MARKED, off the stack. `popped` is valid until the next push. */
static int pop(decoder *self, size_t count, value_list *popped) {
    size_t found = 0;
    while (found < count && peek(self, found))
        found++;
    if (count == MARKED ? found == self->stack.count : found < count) return fail_malformed(self);
    self->stack.count -= found;
    *popped = (value_list){.values = self->stack.values + self->stack.count, .count = found};
    if (count == MARKED) self->stack.count--;
    return SQLITE_OK;
}

static int drop(decoder *self, size_t count) {
    value_list popped;
    return pop(self, count, &popped);
}

static int remember(decoder *self, uint64_t number) {
    value_list *memo = &self->memo;
    int rc = peek(self, 0) ? reserve(self, memo, number + 1) : fail_malformed(self);
    if (rc != SQLITE_OK) return rc;
    while (memo->count <= number)
        memo->values[memo->count++] = NULL;
    memo->values[number] = peek(self, 0);
    return SQLITE_OK;
}

static int remember_numbered(decoder *self, size_t number_size) {
    uint64_t number;
    int rc = take_unsigned(self, number_size, &number);
    return rc == SQLITE_OK ? remember(self, number) : rc;
}

static int recall(decoder *self, size_t number_size) {
    uint64_t number;
    int rc = take_unsigned(self, number_size, &number);
    if (rc != SQLITE_OK) return rc;
    td_pickled *value = number < self->memo.count ? self->memo.values[number] : NULL;
    return value ? push(self, value) : fail_malformed(self);
}

/* Numbers and text */

static int push_integer(decoder *self, int64_t integer) {
    if ((uint64_t)integer < TD_COUNT(self->constants->small_integers))
        return push(self, &self->constants->small_integers[integer]);
    return push_new(self, (td_pickled){TD_PICKLED_INTEGER, .integer = integer});
}

static int push_unsigned(decoder *self, size_t size) {
    uint64_t number;
    int rc = take_unsigned(self, size, &number);
    return rc == SQLITE_OK ? push_integer(self, (int64_t)number) : rc;
}

static int push_twos_complement(decoder *self, td_text bytes) {
    if (bytes.size > sizeof(int64_t))
        return push_new(self, (td_pickled){TD_PICKLED_BIG_INTEGER, .text = bytes});
    uint64_t bits = td_little_endian(bytes.data, bytes.size);
    bool is_negative = bytes.size > 0 && bits >> (8 * bytes.size - 1);
    if (is_negative && bytes.size < sizeof bits) bits |= UINT64_MAX << 8 * bytes.size;
    return push_integer(self, (int64_t)bits);
}

static int push_int32(decoder *self) {
    td_text bytes;
    int rc = take_bytes(self, sizeof(int32_t), &bytes);
    return rc == SQLITE_OK ? push_twos_complement(self, bytes) : rc;
}

static int push_long(decoder *self, size_t length_size) {
    td_text bytes;
    int rc = take_counted(self, length_size, &bytes);
    return rc == SQLITE_OK ? push_twos_complement(self, bytes) : rc;
}

/* A float is the one number that is written with its highest byte first. */
static int push_real(decoder *self) {
    td_pickled value = {.kind = TD_PICKLED_REAL};
    uint64_t bits;
    int rc = take_unsigned(self, sizeof bits, &bits);
    bits = __builtin_bswap64(bits);
    memcpy(&value.real, &bits, sizeof bits);
    return rc == SQLITE_OK ? push_new(self, value) : rc;
}

static int push_text(decoder *self, td_pickled_kind kind, td_text text) {
    if (kind == TD_PICKLED_STRING && td_text_utf8_prefix(text) < text.size) kind = TD_PICKLED_BYTES;
    return push_new(self, (td_pickled){kind, .text = text});
}

static int push_counted(decoder *self, td_pickled_kind kind, size_t length_size) {
    td_text text;
    int rc = take_counted(self, length_size, &text);
    return rc == SQLITE_OK ? push_text(self, kind, text) : rc;
}

static int push_line(decoder *self) {
    td_text line = td_text_take_first(&self->rest, '\n');
    return self->rest.data ? push_text(self, TD_PICKLED_STRING, line) : fail_at_end(self);
}

/* Containers and objects */

/* Replaces `count` values of the stack, or MARKED, with a value that has them as its items. */
static int gather(decoder *self, td_pickled_kind kind, size_t count) {
    td_pickled container = {kind, .items = NULL};
    value_list items = {0};
    int rc = count > 0 ? pop(self, count, &items) : SQLITE_OK;
    if (rc == SQLITE_OK) rc = add_items(self, &container, items.values, items.count);
    return rc == SQLITE_OK ? push_new(self, container) : rc;
}

/* An object keeps what is added to it in a list or a dict among its items. */
static int find_container(decoder *self, td_pickled_kind kind, td_pickled **container) {
    td_pickled *top = *container = peek(self, 0);
    if (td_pickled_is(top, kind)) return SQLITE_OK;
    if (!td_pickled_is(top, TD_PICKLED_OBJECT)) return fail_malformed(self);
    td_pickled **item =
        &top->items[kind == TD_PICKLED_DICT ? TD_OBJECT_ENTRIES : TD_OBJECT_ELEMENTS];
    int rc = SQLITE_OK;
    if ((*item)->kind == TD_PICKLED_NONE) {
        td_pickled empty = {kind == TD_PICKLED_DICT ? kind : TD_PICKLED_LIST, .items = NULL};
        rc = new_value(self, empty, item);
    }
    *container = *item;
    return rc;
}

/* Moves `count` values of the stack, or MARKED, into the container below them. */
static int extend(decoder *self, td_pickled_kind kind, size_t count) {
    value_list items;
    td_pickled *container;
    int rc = pop(self, count, &items);
    if (rc != SQLITE_OK) return rc;
    if (kind == TD_PICKLED_DICT && items.count % 2 != 0) return fail_malformed(self);
    rc = find_container(self, kind, &container);
    return rc == SQLITE_OK ? add_items(self, container, items.values, items.count) : rc;
}

static int gather_global(decoder *self) {
    bool has_names = td_pickled_is(peek(self, 0), TD_PICKLED_STRING) &&
                     td_pickled_is(peek(self, 1), TD_PICKLED_STRING);
    return has_names ? gather(self, TD_PICKLED_GLOBAL, TD_GLOBAL_ITEMS) : fail_malformed(self);
}

static int push_global(decoder *self) {
    int rc = push_line(self);
    if (rc == SQLITE_OK) rc = push_line(self);
    return rc == SQLITE_OK ? gather_global(self) : rc;
}

/* The stack has the first items of the object: the callable, the arguments and perhaps keywords. */
static int gather_object(decoder *self, bool has_keywords) {
    if (!td_pickled_is(peek(self, has_keywords), TD_PICKLED_TUPLE)) return fail_malformed(self);
    if (has_keywords && !td_pickled_is(peek(self, 0), TD_PICKLED_DICT)) return fail_malformed(self);
    int rc = SQLITE_OK;
    for (int i = TD_OBJECT_KEYWORDS + has_keywords; rc == SQLITE_OK && i < TD_OBJECT_ITEMS; i++)
        rc = push(self, &self->constants->none);
    return rc == SQLITE_OK ? gather(self, TD_PICKLED_OBJECT, TD_OBJECT_ITEMS) : rc;
}

static int set_state(decoder *self) {
    td_pickled *state = peek(self, 0);
    td_pickled *object = peek(self, 1);
    if (!state || !td_pickled_is(object, TD_PICKLED_OBJECT)) return fail_malformed(self);
    object->items[TD_OBJECT_STATE] = state;
    return drop(self, 1);
}

/* SQLITE_DONE at the end of the pickle. */
static int apply(decoder *self, uint64_t opcode) {
    switch (opcode) {
    case PROTO:
        return check_protocol(self);
    case FRAME:
        return check_frame(self);
    case STOP:
        return peek(self, 0) ? SQLITE_DONE : fail_malformed(self);

    case MARK:
        return push(self, NULL);
    case POP:
        return drop(self, peek(self, 0) ? 1 : MARKED);
    case POP_MARK:
        return drop(self, MARKED);
    case DUP:
        return peek(self, 0) ? push(self, peek(self, 0)) : fail_malformed(self);
    case MEMOIZE:
        return remember(self, self->memo.count);
    case BINPUT:
    case LONG_BINPUT:
        return remember_numbered(self, opcode == BINPUT ? 1 : 4);
    case BINGET:
    case LONG_BINGET:
        return recall(self, opcode == BINGET ? 1 : 4);

    case NONE:
        return push(self, &self->constants->none);
    case NEWFALSE:
    case NEWTRUE:
        return push(self, &self->constants->bools[opcode == NEWTRUE]);
    case BININT1:
    case BININT2:
        return push_unsigned(self, opcode == BININT1 ? 1 : 2);
    case BININT:
        return push_int32(self);
    case LONG1:
    case LONG4:
        return push_long(self, opcode == LONG1 ? 1 : 4);
    case BINFLOAT:
        return push_real(self);
    case SHORT_BINUNICODE:
    case SHORT_BINSTRING:
        return push_counted(self, TD_PICKLED_STRING, 1);
    case BINUNICODE:
    case BINSTRING:
        return push_counted(self, TD_PICKLED_STRING, 4);
    case BINUNICODE8:
        return push_counted(self, TD_PICKLED_STRING, 8);
    case SHORT_BINBYTES:
    case BINBYTES:
        return push_counted(self, TD_PICKLED_BYTES, opcode == SHORT_BINBYTES ? 1 : 4);
    case BINBYTES8:
    case BYTEARRAY8:
        return push_counted(self, TD_PICKLED_BYTES, 8);

    case EMPTY_TUPLE:
        return gather(self, TD_PICKLED_TUPLE, 0);
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:
        return gather(self, TD_PICKLED_TUPLE, opcode - TUPLE1 + 1);
    case TUPLE:
        return gather(self, TD_PICKLED_TUPLE, MARKED);
    case EMPTY_LIST:
        return gather(self, TD_PICKLED_LIST, 0);
    case APPEND:
    case APPENDS:
        return extend(self, TD_PICKLED_LIST, opcode == APPEND ? 1 : MARKED);
    case EMPTY_SET:
    case FROZENSET:
        return gather(self, TD_PICKLED_SET, opcode == EMPTY_SET ? 0 : MARKED);
    case ADDITEMS:
        return extend(self, TD_PICKLED_SET, MARKED);
    case EMPTY_DICT:
        return gather(self, TD_PICKLED_DICT, 0);
    case SETITEM:
    case SETITEMS:
        return extend(self, TD_PICKLED_DICT, opcode == SETITEM ? 2 : MARKED);

    case GLOBAL:
        return push_global(self);
    case STACK_GLOBAL:
        return gather_global(self);
    case BINPERSID:
        return gather(self, TD_PICKLED_PERSISTENT, 1);
    case REDUCE:
    case NEWOBJ:
    case NEWOBJ_EX:
        return gather_object(self, opcode == NEWOBJ_EX);
    case BUILD:
        return set_state(self);

    case EXT1:
    case EXT2:
    case EXT4:
        return refuse(self, "the pickle names a global by a code that only its writer knows");
    case NEXT_BUFFER:
        return refuse(self, "the pickle refers to a buffer that is stored outside it");
    default:
        return refuse(self, "it is not a pickle of protocol %d to %d (opcode 0x%02x)",
                      OLDEST_PROTOCOL, NEWEST_PROTOCOL, (unsigned)opcode);
    }
}

/* Making the result safe to walk */

enum { UNVISITED, VISITING, VISITED };

static bool has_items(const td_pickled *value) {
    return value->kind >= TD_PICKLED_TUPLE;
}

static int fail_too_deep(decoder *self) {
    return refuse_limit(self, "its values are nested more than %d deep", TD_PICKLE_DEEPEST);
}

/* Cuts the cycles within `value`, and checks its height and the total of the values in it. Each
 * value is visited once, however often it is shared. */
static int measure(decoder *self, td_pickled *value, int depth) {
    if (!has_items(value) || value->visit == VISITED) return SQLITE_OK;
    if (depth > TD_PICKLE_DEEPEST) return fail_too_deep(self);
    value->visit = VISITING;
    uint64_t total = value->count;
    int highest = 0;
    for (size_t i = 0; i < value->count; i++) {
        if (value->items[i]->visit == VISITING) value->items[i] = &self->constants->cycle;
        td_pickled *item = value->items[i];
        int rc = measure(self, item, depth + 1);
        if (rc != SQLITE_OK) return rc;
        if (has_items(item)) total += item->total;
        if (item->height > highest) highest = item->height;
    }
    if (highest >= TD_PICKLE_DEEPEST) return fail_too_deep(self);
    if (total > TD_PICKLE_MOST_VALUES)
        return refuse_limit(self, "it stands for more than %d values", TD_PICKLE_MOST_VALUES);
    value->visit = VISITED;
    value->height = (uint16_t)(highest + 1);
    value->total = (uint32_t)total;
    return SQLITE_OK;
}

int td_pickle_decode(td_pickle *pickle, td_text bytes, int64_t offset, td_error *err) {
    const size_t largest = (size_t)TD_PICKLE_LARGEST_MB << 20;
    *pickle = (td_pickle){0};
    decoder self = {bytes, bytes.size > largest, .arena = &pickle->arena, .err = err};
    if (self.is_too_large) self.rest.size = largest;

    int rc = make_constants(&self);
    while (rc == SQLITE_OK) {
        uint64_t opcode;
        self.opcode_at = offset + (self.rest.data - bytes.data);
        rc = take_unsigned(&self, 1, &opcode);
        if (rc == SQLITE_OK) rc = apply(&self, opcode);
    }
    self.opcode_at = offset;
    if (rc == SQLITE_DONE) rc = measure(&self, peek(&self, 0), 1);
    if (rc == SQLITE_OK) {
        pickle->root = peek(&self, 0);
        pickle->size = (size_t)(self.rest.data - bytes.data);
    }
    free(self.stack.values);
    free(self.memo.values);
    return rc;
}

void td_pickle_free(td_pickle *pickle) {
    td_arena_free(&pickle->arena);
    *pickle = (td_pickle){0};
}
