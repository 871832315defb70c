/* print_pickle [-q] <FILE: prints the pickle's values as JSON, for test_pickle.py. Each value is a
 * pair of its kind and its contents, and text is in hexadecimal. With -q it only decodes. */
#include "loaders/base/buffer.h"
#include "loaders/read/pickle/pickle.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const kinds[] = {
    [TD_PICKLED_NONE] = "none",       [TD_PICKLED_BOOL] = "bool",
    [TD_PICKLED_INTEGER] = "integer", [TD_PICKLED_BIG_INTEGER] = "big integer",
    [TD_PICKLED_REAL] = "real",       [TD_PICKLED_STRING] = "string",
    [TD_PICKLED_BYTES] = "bytes",     [TD_PICKLED_CYCLE] = "cycle",
    [TD_PICKLED_TUPLE] = "tuple",     [TD_PICKLED_LIST] = "list",
    [TD_PICKLED_SET] = "set",         [TD_PICKLED_DICT] = "dict",
    [TD_PICKLED_GLOBAL] = "global",   [TD_PICKLED_PERSISTENT] = "persistent",
    [TD_PICKLED_OBJECT] = "object",
};

static void print_value(const td_pickled *value) {
    printf("[\"%s\",", kinds[value->kind]);
    switch (value->kind) {
    case TD_PICKLED_NONE:
    case TD_PICKLED_CYCLE:
        printf("null");
        break;
    case TD_PICKLED_BOOL:
    case TD_PICKLED_INTEGER:
        printf("%" PRId64, value->integer);
        break;
    case TD_PICKLED_REAL:
        printf("\"%a\"", value->real);
        break;
    case TD_PICKLED_BIG_INTEGER:
    case TD_PICKLED_STRING:
    case TD_PICKLED_BYTES:
        putchar('"');
        for (size_t i = 0; i < value->text.size; i++)
            printf("%02x", (unsigned char)value->text.data[i]);
        putchar('"');
        break;
    default:
        putchar('[');
        for (size_t i = 0; i < value->count; i++) {
            if (i > 0) putchar(',');
            print_value(value->items[i]);
        }
        putchar(']');
    }
    putchar(']');
}

int main(int argc, char **argv) {
    td_buffer bytes = {0};
    char block[1 << 16];
    for (size_t size = sizeof block; size == sizeof block;) {
        size = fread(block, 1, sizeof block, stdin);
        td_buffer_add_bytes(&bytes, block, size);
    }

    td_pickle pickle;
    td_error err = {TD_NO_OFFSET, "out of memory"};
    int rc = td_pickle_decode(&pickle, td_buffer_text(&bytes), 0, &err);
    bool is_quiet = argc > 1 && strcmp(argv[1], "-q") == 0;
    if (rc != SQLITE_OK)
        printf("byte %" PRId64 ": %s", err.offset, err.message);
    else if (!is_quiet)
        print_value(pickle.root);
    td_pickle_free(&pickle);
    td_buffer_free(&bytes);
    return rc != SQLITE_OK;
}
