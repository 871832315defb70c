#include "loaders/read/input.h"
#include "tests/unit/support.h"

/* Takes each window whole. */
static int read_all(const char *path, td_meter *meter, td_buffer *out, td_error *err) {
    static const char padding[TD_INPUT_PADDING];
    td_input input;
    int rc = td_input_open(&input, path, meter, err);
    while (rc == SQLITE_OK) {
        CU_ASSERT(memcmp(input.end, padding, sizeof padding) == 0);
        td_buffer_add(out, td_input_window(&input));
        input.at = input.end;
        if (input.is_last) break;
        rc = td_input_more(&input, err);
    }
    if (rc == SQLITE_OK) rc = td_input_check_end(&input, err);
    td_input_close(&input);
    return rc;
}

static void read_text(const char *path, td_buffer *out) {
    td_error err;
    int rc = read_all(path, NULL, out, &err);
    td_buffer_add_char(out, '|');
    unit_outcome(out, rc, &err);
}

/* Bytes that do not shrink when packed, so that the packed stream spans several windows too. */
static td_text noise(size_t size) {
    static char bytes[3 * WINDOW + 1];
    uint64_t seed = 1;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(i == 0 ? 'x' : unit_random(&seed));
    return (td_text){bytes, size};
}

static void check_gives(const char *label, td_text file, td_text expected) {
    td_error err;
    td_meter meter = {0};
    td_buffer actual = {0};
    CHECK_INT(label, read_all(unit_file(file), &meter, &actual, &err), SQLITE_OK);
    CHECK(td_text_equal(td_buffer_text(&actual), expected), "%s: other bytes than the %zu expected",
          label, expected.size);
    CHECK_INT(label, meter.bytes_read, file.size);
    td_buffer_free(&actual);
}

static void check_bytes_stay(const char *label, td_text file, td_text expected) {
    td_error err;
    td_buffer whole = {0};
    const char *path = unit_file(file);
    CHECK_INT(label, td_bytes_read_file(path, 1, NULL, &whole, &err), SQLITE_OK);
    CHECK_BYTES(label, td_buffer_text(&whole), expected);
    td_buffer_free(&whole);

    td_input input;
    if (CHECK_INT(label, td_input_open_bytes(&input, path, NULL, &err), SQLITE_OK)) {
        CHECK_BYTES(label, td_input_window(&input), expected);
        CHECK_INT(label, td_input_check_end(&input, &err), SQLITE_OK);
    }
    td_input_close(&input);
}

TEST(bytes_keep_their_marks_and_zeros) {
    static const td_text files[] = {
        TD_LITERAL(""),         TD_LITERAL("\x1f"),         TD_LITERAL("\xef\xbb\xbfx"),
        TD_LITERAL("\0\0\0\0"), TD_LITERAL("\xff\xfex\0y"), TD_LITERAL("x\0\0"),
    };
    for (size_t i = 0; i < TD_COUNT(files); i++) {
        td_buffer packed = {0};
        unit_gzip(&packed, files[i]);
        check_bytes_stay("plain", files[i], files[i]);
        check_bytes_stay("packed", td_buffer_text(&packed), files[i]);
        td_buffer_free(&packed);
    }
}

TEST(a_whole_file_is_refused_if_it_is_too_large_or_cut) {
    td_error err;
    td_buffer file = {0}, packed = {0}, whole = {0};
    unit_repeat(&file, "x", (1 << 20) + 1);
    unit_gzip(&packed, td_buffer_text(&file));
    const char *path = unit_file(td_buffer_text(&packed));
    CHECK_INT("1 MB", td_bytes_read_file(path, 1, NULL, &whole, &err), TD_DAMAGED);
    CHECK_INT("2 MB", td_bytes_read_file(path, 2, NULL, &whole, &err), SQLITE_OK);
    path = unit_file((td_text){packed.data, packed.size - 1});
    CHECK_INT("cut", td_bytes_read_file(path, 2, NULL, &whole, &err), TD_CUT);
    td_buffer_free(&file);
    td_buffer_free(&packed);
    td_buffer_free(&whole);
}

TEST(plain_and_packed_files_of_any_size_give_their_bytes) {
    static const size_t sizes[] = {0,          1,          WINDOW - 1,    WINDOW,
                                   WINDOW + 1, 2 * WINDOW, 3 * WINDOW + 1};
    td_buffer packed = {0};
    for (size_t i = 0; i < TD_COUNT(sizes); i++, packed.size = 0) {
        td_text text = noise(sizes[i]);
        unit_gzip(&packed, text);
        check_gives("plain", text, text);
        check_gives("packed", td_buffer_text(&packed), text);
    }
    td_buffer_free(&packed);
}

TEST(gzip_members_are_joined_wherever_one_ends) {
    td_text text = noise(WINDOW + 100);
    td_buffer packed = {0};
    /* Headers add some 50 bytes, so the seam passes over the end of the first packed window. */
    for (size_t first = WINDOW - 100; first <= WINDOW; first++, packed.size = 0) {
        unit_gzip(&packed, (td_text){text.data, first});
        unit_gzip(&packed, td_text_of(""));
        unit_gzip(&packed, td_text_between(text.data + first, td_text_end(text)));
        check_gives("three members", td_buffer_text(&packed), text);
    }
    td_buffer_free(&packed);
}

TEST(zeros_after_the_last_gzip_member_are_padding_as_gzip_takes_them) {
    static const char padding[512];
    td_buffer packed = {0};
    unit_gzip(&packed, td_text_of("text"));
    td_buffer_add_bytes(&packed, padding, sizeof padding);
    CHECK_READING(read_text, td_buffer_text(&packed), "text|end");
    td_buffer_free(&packed);
}

TEST(cut_gzip_stream_gives_a_prefix_and_says_where_it_ends) {
    td_text text = td_text_of("step,norm\n10,0.5\n11,0.5\n12,0.25\nstep,norm\n13,0.125\n");
    td_buffer packed = {0};
    td_buffer actual = {0};
    unit_gzip(&packed, (td_text){text.data, 32});
    size_t seam = packed.size;
    unit_gzip(&packed, td_text_of(text.data + 32));
    for (size_t size = 2; size < packed.size; size++) {
        td_error err;
        size_t before = actual.size;
        actual.size = 0;
        int rc = read_all(unit_file((td_text){packed.data, size}), NULL, &actual, &err);
        CHECK_INT("result", rc, size == seam ? SQLITE_OK : TD_CUT);
        if (rc == TD_CUT) CHECK_INT("offset", err.offset, actual.size);
        CU_ASSERT(actual.size >= before && td_text_starts_with(text, td_buffer_string(&actual)));
    }
    CHECK_BYTES("cut in the last trailer", td_buffer_text(&actual), text);
    td_buffer_free(&packed);
    td_buffer_free(&actual);
}

TEST(no_flipped_bit_of_a_gzip_stream_passes_for_sound) {
    enum { HEADER = 10 };
    td_buffer packed = {0};
    td_buffer actual = {0};
    unit_gzip(&packed, noise(100));
    for (size_t at = HEADER; at < packed.size; at++) {
        td_error err;
        packed.data[at] ^= 2;
        int rc = read_all(unit_file(td_buffer_text(&packed)), NULL, &actual, &err);
        CHECK(rc == TD_DAMAGED || rc == TD_CUT, "byte %zu gives %d", at, rc);
        packed.data[at] ^= 2;
    }
    td_buffer_free(&packed);
    td_buffer_free(&actual);
}

TEST(damage_to_a_gzip_stream_is_placed_in_the_unpacked_text) {
    enum { TRAILER = 8 };
    td_buffer packed = {0};
    unit_gzip(&packed, td_text_of("12345"));
    td_buffer_add_string(&packed, "more");
    CHECK_READING(read_text, td_buffer_text(&packed),
                  "|damaged at 5: the gzip stream is damaged (incorrect header check)");
    packed.size -= strlen("more");
    packed.data[packed.size - TRAILER] ^= 1;
    CHECK_READING(read_text, td_buffer_text(&packed),
                  "|damaged at 5: the gzip stream is damaged (incorrect data check)");
    td_buffer_free(&packed);
}

TEST(byte_order_marks_are_obeyed_packed_or_not) {
    static const unit_reading cases[] = {
        {"\xef\xbb\xbfx", "x|end"},
        {"\xef\xbb\xbf", "|end"},
        {"x\xef\xbb\xbf", "x\xef\xbb\xbf|end"},
        {"\xff\xfe\x4d\x52", "前|end"},
        {"\xfe\xff\x52\x4d", "前|end"},
        {"\xfe\xff\x52\x4d\x54", "前|cut at 3"},
        {"\xfe\xff\x52\x4d\xdc\x01", "|damaged at 3: invalid UTF-16"},
    };
    CHECK_READINGS(read_text, cases);
    td_buffer packed = {0};
    for (size_t i = 0; i < TD_COUNT(cases); i++, packed.size = 0) {
        unit_gzip(&packed, td_text_of(cases[i].contents));
        CHECK_READING(read_text, td_buffer_text(&packed), cases[i].account);
    }
    td_buffer_free(&packed);
}

TEST(utf16_characters_survive_the_ends_of_windows) {
    td_buffer units = {0};
    td_buffer text = {0};
    for (size_t shift = 0; shift < 7; shift++, units.size = text.size = 0) {
        td_buffer_add_string(&units, "\xfe\xff");
        unit_repeat(&units, "\x52\x4d", shift);
        unit_repeat(&units, "\x52\x4d\xd8\x3d\xde\x01", WINDOW / 2);
        unit_repeat(&text, "前", shift);
        unit_repeat(&text, "前😁", WINDOW / 2);
        check_gives("UTF-16", td_buffer_text(&units), td_buffer_text(&text));
    }
    td_buffer_free(&units);
    td_buffer_free(&text);
}

TEST(window_grows_for_one_record_up_to_24_mb) {
    enum { LIMIT = 24 << 20 };
    td_buffer text = {0};
    unit_repeat(&text, "0123456789abcdef", LIMIT / 16 + 1);
    td_error err;
    td_input input;
    int rc = td_input_open(&input, unit_file(td_buffer_text(&text)), NULL, &err);
    input.at += 5;
    while (rc == SQLITE_OK)
        rc = td_input_more(&input, &err);
    CHECK_INT("result", rc, TD_DAMAGED);
    CHECK_INT("offset", err.offset, 5);
    CHECK_TEXT("message", td_text_of(err.message), "a record is longer than 24 MB");
    CHECK_BYTES("window", td_input_window(&input), ((td_text){text.data + 5, LIMIT}));
    td_input_close(&input);
    td_buffer_free(&text);
}

TEST(cancelled_load_gets_no_further_window) {
    td_error err;
    td_meter meter = {.cancelled = true};
    td_buffer actual = {0};
    CU_ASSERT_EQUAL(read_all(unit_file(noise(2 * WINDOW)), &meter, &actual, &err),
                    SQLITE_INTERRUPT);
    CHECK_INT("bytes read", meter.bytes_read, WINDOW);
    td_buffer_free(&actual);
}

TEST(missing_file_and_folder_are_unreadable) {
    static const char *const cases[][2] = {{"no/such/file", "cannot be opened: "},
                                           {".", "cannot be read: "}};
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_error err;
        td_input input;
        CHECK_INT(cases[i][0], td_input_open(&input, cases[i][0], NULL, &err), TD_UNREADABLE);
        CHECK(td_text_starts_with(td_text_of(err.message), cases[i][1]), "%s", err.message);
        td_input_close(&input);
    }
}
