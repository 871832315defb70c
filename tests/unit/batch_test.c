#include "loaders/records/batch.h"
#include "tests/unit/support.h"

enum { ROWS = 3000, WORD_SIZE = 8 };

static char words[3][WORD_SIZE];

static void set_words(bool are_sound) {
    static const char sound[][WORD_SIZE] = {"", "a", "[2,8]"};
    static const char spoiled[][WORD_SIZE] = {"", "?", "?????"};
    memcpy(words, are_sound ? sound : spoiled, sizeof words);
}

static td_text some_text(uint64_t *seed) {
    return td_text_of(PICK(seed, words));
}

static td_text optional_text(uint64_t *seed) {
    return unit_below(seed, 2) ? some_text(seed) : TD_NO_TEXT;
}

static int64_t some_int(uint64_t *seed) {
    return (int64_t)unit_below(seed, 4) - 1;
}

static int64_t optional_int(uint64_t *seed) {
    return unit_below(seed, 2) ? some_int(seed) : TD_NO_INT;
}

static td_row random_row(uint64_t number) {
    static const double values[] = {0, -0.0, 1.5, 5e-324, INFINITY, -INFINITY, NAN};
    uint64_t *seed = &number;
    td_row row = {
        .rank = some_int(seed),
        .step = some_int(seed),
        .seq = optional_int(seed),
        .metric = {some_text(seed), (td_kind)unit_below(seed, TD_KIND_MONITOR + 1)},
        .target = {some_text(seed), some_int(seed), some_int(seed), unit_below(seed, 2)},
        .item = {optional_text(seed), optional_text(seed), optional_text(seed), optional_text(seed),
                 optional_int(seed)},
        .form = {optional_text(seed), optional_text(seed), optional_text(seed), optional_text(seed),
                 optional_int(seed)},
        .placing = {unit_below(seed, 2) ? "output" : NULL, unit_below(seed, 9)},
        .checksum = optional_text(seed),
        .extra = optional_text(seed),
        .has_nan = unit_below(seed, 2),
        .has_inf = unit_below(seed, 2),
    };
    for (td_statistic statistic = 0; statistic < TD_STATISTICS; statistic++)
        if (unit_below(seed, 4) == 0) td_values_set(&row.values, statistic, PICK(seed, values));
    return row;
}

/* Every field, so that equal rows give equal bytes. */
static td_text describe(td_buffer *out, const td_row *row) {
    td_tuple_pack(
        out,
        TD_TUPLE(td_int(row->rank), td_int(row->step), td_int(row->seq), td_txt(row->metric.name),
                 td_int(row->metric.kind), td_txt(row->target.name), td_int(row->target.vpp_stage),
                 td_int(row->target.micro_step), td_int((int64_t)row->target.untagged),
                 td_txt(row->item.name), td_txt(row->item.role), td_txt(row->item.layer),
                 td_txt(row->item.data_name), td_int(row->item.position), td_txt(row->form.dtype),
                 td_txt(row->form.shape), td_txt(row->form.type), td_txt(row->form.sharding),
                 td_int(row->form.requires_grad), td_str(row->placing.list),
                 td_int((int64_t)row->placing.key_size), td_txt(row->checksum), td_txt(row->extra),
                 td_int(row->has_nan), td_int(row->has_inf), td_int(row->values.numbers),
                 td_int(row->values.nans)));
    for (td_statistic statistic = 0; statistic < TD_STATISTICS; statistic++)
        if (row->values.numbers & TD_BIT(statistic))
            td_buffer_add(out, TD_KEY(row->values.of[statistic]));
    return td_buffer_text(out);
}

TEST(rows_come_back_as_they_went_in_and_own_their_texts) {
    td_batch *batch = td_batch_new();
    REQUIRE(batch);
    set_words(true);
    for (uint64_t i = 0; i < ROWS; i++) {
        td_row row = random_row(i);
        CU_ASSERT_EQUAL(td_batch_add_row(batch, &row), SQLITE_OK);
    }
    CHECK_INT("rows", batch->row_count, ROWS);
    CU_ASSERT(td_batch_bytes(batch) > ROWS * sizeof(td_packed_row));

    td_buffer expected = {0};
    td_buffer actual = {0};
    for (size_t i = 0; i < batch->row_count; i++) {
        set_words(true);
        td_row row = random_row(i);
        td_text original = describe(&expected, &row);
        set_words(false);
        row = td_unpack_row(&batch->rows[i]);
        if (!CHECK(td_text_equal(describe(&actual, &row), original), "row %zu differs", i)) break;
    }
    td_buffer_free(&expected);
    td_buffer_free(&actual);
    td_batch_free(batch);
}

TEST(target_has_one_symbol_per_metric_and_what_is_absent_has_none) {
    static const char *const metrics[] = {"forward", "backward", "forward"};
    td_batch *batch = td_batch_new();
    REQUIRE(batch);
    for (size_t i = 0; i < TD_COUNT(metrics); i++) {
        td_row row = td_row_make(0, (int64_t)i, (td_metric){td_text_of(metrics[i]), TD_KIND_DUMP});
        row.target.name = td_text_of("Torch.add.input.0");
        CU_ASSERT_EQUAL(td_batch_add_row(batch, &row), SQLITE_OK);
    }
    const td_packed_row *rows = batch->rows;
    CU_ASSERT(rows[0].metric == rows[2].metric && rows[0].metric != rows[1].metric);
    CU_ASSERT(rows[0].target == rows[2].target && rows[0].target != rows[1].target);
    CU_ASSERT(!rows[0].item && !rows[0].form && !rows[0].notes);
    CHECK_INT("id of no symbol", td_symbol_id(rows[0].item), TD_NO_INT);
    td_batch_free(batch);
}

static td_batch *batch_of_names(td_vocabulary *vocabulary, const char *letters) {
    td_batch *batch = td_batch_new_with(vocabulary);
    for (; batch && *letters; letters++) {
        td_row row = td_row_make(0, 0, (td_metric){TD_LITERAL("actv"), TD_KIND_MONITOR});
        row.target.name = (td_text){letters, 1};
        CU_ASSERT_EQUAL(td_batch_add_row(batch, &row), SQLITE_OK);
    }
    return batch;
}

TEST(batches_share_symbols_and_weigh_the_same_whatever_came_before) {
    td_vocabulary *vocabulary = td_vocabulary_new();
    REQUIRE(vocabulary);
    td_batch *first = batch_of_names(vocabulary, "abca");
    td_batch *second = batch_of_names(vocabulary, "cbac");
    td_vocabulary_release(vocabulary);
    if (CHECK(first && second, "%s", "out of memory")) {
        CU_ASSERT(second->rows[0].target == first->rows[2].target);
        CU_ASSERT(second->rows[2].target == first->rows[0].target);
        CHECK_INT("bytes", td_batch_bytes(second), td_batch_bytes(first));
    }
    td_batch_free(first);
    if (second) CHECK_TEXT("name", td_unpack_target(second->rows[1].target).name, "b");
    td_batch_free(second);
}

static td_text text_of_symbol(const td_symbol *symbol) {
    td_field field = td_str(NULL);
    if (symbol) td_tuple_unpack(td_symbol_tuple(symbol), &field, 1);
    return field.text;
}

TEST(entries_keep_their_fields) {
    const td_metric metric = {TD_LITERAL("forward"), TD_KIND_DUMP};
    const td_entry entries[] = {
        {1, 2, 3, metric, TD_LITERAL("child"), TD_LITERAL("root"), TD_LITERAL("stack"),
         TD_LITERAL(""), 4, 0, TD_NO_INT},
        {.metric = metric, .key = TD_LITERAL("root")},
    };
    td_batch *batch = td_batch_new();
    REQUIRE(batch);
    for (size_t i = 0; i < TD_COUNT(entries); i++)
        CU_ASSERT_EQUAL(td_batch_add_entry(batch, &entries[i]), SQLITE_OK);
    const td_packed_entry *child = &batch->entries[0];
    const td_packed_entry *root = &batch->entries[1];
    CU_ASSERT(child->rank == 1 && child->step == 2 && child->seq == 3);
    CU_ASSERT(child->micro_batch == 4 && child->is_recompute == 0 && child->is_nan == TD_NO_INT);
    CHECK_TEXT("metric", td_unpack_metric(child->metric).name, "forward");
    CHECK_TEXT("key", text_of_symbol(child->key), "child");
    CHECK_TEXT("stack", text_of_symbol(child->stack), "stack");
    CHECK_TEXT("arguments", text_of_symbol(child->arguments), "");
    CHECK_TEXT("parent", text_of_symbol(child->parent), "root");
    CU_ASSERT(root->key && !root->parent);
    td_batch_free(batch);
}
