/* The input is a .pt file, or else the pickle of one: in an archive, a change to the pickle's
 * length would only ever reach the ZIP reader. */
#include "tests/fuzz/tensor.h"

typedef struct archive {
    td_buffer bytes, directory;
} archive;

static void add_number(td_buffer *out, size_t number, int size) {
    for (int i = 0; i < size; i++, number >>= 8)
        td_buffer_add_char(out, (char)number);
}

/* What a local header and an entry of the directory have in common. */
static void add_description(td_buffer *out, const char *name, td_text contents) {
    add_number(out, 0, 14);
    add_number(out, contents.size, 4);
    add_number(out, contents.size, 4);
    add_number(out, strlen(name), 4);
}

static void add_member(archive *zip, const char *name, td_text contents) {
    td_buffer_add_string(&zip->directory, "PK\1\2\1\1");
    add_description(&zip->directory, name, contents);
    add_number(&zip->directory, 0, 10);
    add_number(&zip->directory, zip->bytes.size, 4);
    td_buffer_add_string(&zip->directory, name);

    td_buffer_add_string(&zip->bytes, "PK\3\4");
    add_description(&zip->bytes, name, contents);
    td_buffer_add_string(&zip->bytes, name);
    td_buffer_add(&zip->bytes, contents);
}

static void end_archive(archive *zip) {
    size_t start = zip->bytes.size;
    td_buffer_add(&zip->bytes, td_buffer_text(&zip->directory));
    td_buffer_add_string(&zip->bytes, "PK\5\6");
    add_number(&zip->bytes, 0, 8);
    add_number(&zip->bytes, zip->directory.size, 4);
    add_number(&zip->bytes, start, 4);
    add_number(&zip->bytes, 0, 2);
    td_buffer_free(&zip->directory);
}

void fuzz(td_text input) {
    if (td_text_starts_with(input, "PK")) {
        fuzz_tensor(input);
        return;
    }
    archive zip = {0};
    add_member(&zip, "a/data.pkl", input);
    add_member(&zip, "a/data/0", input); /* any varied bytes will do */
    end_archive(&zip);
    fuzz_tensor(td_buffer_text(&zip.bytes));
    td_buffer_free(&zip.bytes);
}
