/* The dumps of PyTorch's flight recorder: a file for each rank, as a pickle or as JSON. */
#include "loaders/formats/flight/attempts.h"
#include "loaders/formats/flight/records.h"
#include "loaders/formats/format.h"
#include "loaders/read/json/json.h"
#include "loaders/read/json/json_write.h"
#include "loaders/read/pickle/pickle.h"

enum {
    /* A pickle is decoded whole, into about six times its size. One of more than a modest size
     * waits until no other thread has one. */
    LARGEST_PICKLE_MB = 24,
    MODEST_PICKLE = 2 << 20,
    LARGEST_PART_MB = 4, /* an entry or the list of groups, as JSON */
    PICKLE_START = 0x80,
};

typedef struct pickled_dump {
    td_flight_records *records;
    td_buffer text;
    td_json_parser parser;
} pickled_dump;

/* Shared values can make the text far longer than the pickle, so it stops at the limit. */
static void write_json(td_buffer *out, const td_pickled *value) {
    bool is_dict = value->kind == TD_PICKLED_DICT;
    if (value->kind == TD_PICKLED_STRING) {
        td_json_write_string(out, value->text);
    } else if (value->kind == TD_PICKLED_INTEGER || value->kind == TD_PICKLED_BOOL) {
        td_buffer_add_int(out, value->integer);
    } else if (is_dict || value->kind == TD_PICKLED_LIST || value->kind == TD_PICKLED_TUPLE) {
        td_buffer_add_char(out, is_dict ? '{' : '[');
        for (size_t i = 0; i < value->count && !out->failed; i++) {
            if (out->size > LARGEST_PART_MB << 20) return;
            if (i > 0) td_buffer_add_char(out, is_dict && i % 2 == 1 ? ':' : ',');
            write_json(out, value->items[i]);
        }
        td_buffer_add_char(out, is_dict ? '}' : ']');
    } else {
        td_buffer_add_string(out, "null");
    }
}

/* Hands on a member of the dump, or an entry if there is no `key`. */
static int add_part(pickled_dump *dump, const td_pickled *value, td_text key) {
    static const char padding[TD_INPUT_PADDING];
    td_error *err = dump->records->task->err;
    dump->text.size = 0;
    write_json(&dump->text, value);
    size_t size = dump->text.size;
    td_buffer_add_bytes(&dump->text, padding, sizeof padding);
    if (dump->text.failed) return SQLITE_NOMEM;
    if (size > LARGEST_PART_MB << 20)
        return td_fail(err, TD_DAMAGED, "a part of the dump has over %d MB", LARGEST_PART_MB);

    td_json_parser_reset(&dump->parser, dump->text.data + size);
    if (!td_json_parse_value(&dump->parser, dump->text.data, key)) {
        if (dump->parser.failure == SQLITE_NOMEM) return SQLITE_NOMEM;
        return td_fail(err, TD_DAMAGED, "the pickle is not the plain data of a flight recorder");
    }
    return key.data ? td_flight_add_member(dump->records, dump->parser.values)
                    : td_flight_add_entry(dump->records, dump->parser.values);
}

static int add_pickled(td_flight_records *records, const td_pickled *root) {
    static const char *const keys[] = {"pg_config", "pg_status"};
    const td_pickled *entries = td_pickled_member(root, "entries");
    if (entries && entries->kind != TD_PICKLED_LIST)
        return td_fail(records->task->err, TD_DAMAGED, "\"entries\" is no list");
    pickled_dump dump = {.records = records};
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(keys); i++) {
        const td_pickled *member = td_pickled_member(root, keys[i]);
        if (member) rc = add_part(&dump, member, td_text_of(keys[i]));
    }
    for (size_t i = 0; rc == SQLITE_OK && entries && i < entries->count; i++)
        rc = add_part(&dump, entries->items[i], TD_NO_TEXT);
    td_json_parser_free(&dump.parser);
    td_buffer_free(&dump.text);
    return rc;
}

static int read_pickle(td_flight_records *records, bool is_modest) {
    td_task *task = records->task;
    td_buffer bytes = {0};
    td_pickle pickle = {0};
    int rc =
        is_modest ? SQLITE_OK : td_meter_await_turn(task->meter, (size_t)LARGEST_PICKLE_MB << 20);
    if (rc == SQLITE_OK)
        rc = td_bytes_read_file(td_job_path(task->job), LARGEST_PICKLE_MB, task->meter, &bytes,
                                task->err);
    if (rc == SQLITE_OK) rc = td_pickle_decode(&pickle, td_buffer_text(&bytes), 0, task->err);
    if (rc == SQLITE_OK) rc = add_pickled(records, pickle.root);
    td_pickle_free(&pickle);
    td_buffer_free(&bytes);
    return rc;
}

static int read_json_entries(td_flight_records *records, td_json *json) {
    const td_json_value *entry;
    int rc = td_json_enter_array(json, "\"entries\"");
    while (rc == SQLITE_OK && (rc = td_json_next_element(json, &entry)) == SQLITE_ROW) {
        records->offset = json->record_offset;
        rc = td_flight_add_entry(records, entry);
    }
    return rc == SQLITE_DONE ? SQLITE_OK : rc;
}

static int read_json(td_flight_records *records) {
    td_task *task = records->task;
    td_json json;
    const td_json_value *member;
    int rc = td_json_open(&json, td_job_path(task->job), task->meter, task->err);
    if (rc == SQLITE_OK) rc = td_json_enter_object(&json, "a flight recorder's dump");
    while (rc == SQLITE_OK &&
           (rc = td_json_next_member_except(&json, "entries", &member)) == SQLITE_ROW) {
        records->offset = json.record_offset;
        rc = member ? td_flight_add_member(records, member) : read_json_entries(records, &json);
    }
    if (rc == SQLITE_DONE) rc = td_json_finish(&json);
    td_json_close(&json);
    return rc;
}

static int read_dump(td_flight_records *records) {
    const td_file *file = &records->task->job->files[TD_MAIN_FILE];
    td_bytes bytes;
    unsigned char first = 0;
    size_t size = sizeof first;
    int rc = td_bytes_open(&bytes, file->path, NULL, records->task->err);
    if (rc == SQLITE_OK) rc = td_bytes_read(&bytes, (char *)&first, &size, records->task->err);
    bool is_modest = !bytes.unpacker && file->bytes <= MODEST_PICKLE;
    td_bytes_close(&bytes);
    if (rc != SQLITE_OK) return rc;
    return first == PICKLE_START ? read_pickle(records, is_modest) : read_json(records);
}

static int load(td_task *task) {
    int64_t rank = td_flight_rank_of(td_text_of(td_job_path(task->job)));
    if (rank == TD_NO_INT)
        return td_fail(task->err, TD_DAMAGED, "its name must end in its rank, as trace_3 does");
    if (task->job->left_out_for)
        return td_task_warn(task, TD_WARN_SKIPPED, TD_NO_OFFSET,
                            "it is left out as an earlier attempt or another form of the dumps "
                            "that are loaded, such as %s",
                            task->job->left_out_for);
    /* Dropped here, not by the search, the file stays in `sources` and its rank is not dead. */
    if (!td_ranges_contain(task->job->ranks, rank)) {
        td_task_leave_out(task);
        return SQLITE_OK;
    }
    td_flight_records records = {.task = task, .rank = rank, .offset = TD_NO_OFFSET};
    int rc = read_dump(&records);
    td_flight_records_free(&records);
    if (rc == SQLITE_OK && !records.has_config && records.entries == 0)
        return td_fail(task->err, TD_DAMAGED, "it has neither pg_config nor entries");
    /* The newest entries come last, and without them the rank would seem to have stopped early. */
    return rc == TD_CUT ? TD_DAMAGED : rc;
}

/* JSON has its keys in alphabetical order, so pg_config may lie beyond the head. */
static bool matches(const td_candidate *file) {
    if (!file->head.data) return false;
    if ((unsigned char)file->head.data[0] == PICKLE_START)
        return td_text_has(file->head, "pg_config") || td_text_has(file->head, "collective_seq_id");
    return *td_json_skip_space(file->head.data) == '{' && !td_text_has(file->head, "traceEvents") &&
           (td_text_has(file->head, "\"collective_seq_id\"") ||
            (td_text_has(file->head, "\"pg_config\"") && td_text_has(file->head, "\"pg_status\"")));
}

/* The user chooses how the name begins. */
static bool needs_head(td_text path) {
    return td_flight_rank_of(path) != TD_NO_INT;
}

extern const td_format td_flight_recorder_format;

static int finish_search(td_jobs *jobs) {
    return td_flight_choose_attempt(jobs, &td_flight_recorder_format);
}

const td_format td_flight_recorder_format = {.name = "flight_recorder",
                                             .family = "flight_recorder",
                                             .matches = matches,
                                             .recognizes = matches,
                                             .needs_head = needs_head,
                                             .is_addition = true,
                                             .finish_search = finish_search,
                                             .load = load};
