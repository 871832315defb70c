#include "ext/compare/tensor/workers.h"
#include "tests/unit/support.h"

enum { PAIRS = 200, MISSING_EVERY = 7 };

static const char npy[] = "\x93NUMPY\1\0\x38\0"
                          "{'descr': '|i1', 'fortran_order': False, 'shape': (2,)}\n"
                          "\x03\xfc"; /* 3 and -4 */

static void check_pair(const td_tensor_pair *pair, bool is_missing) {
    CHECK_INT("status", pair->status, is_missing ? TD_PAIR_UNREADABLE : TD_PAIR_COMPARED);
    if (is_missing) {
        CHECK(td_text_starts_with(td_text_of(pair->message), "no/such.pt: "), "no file is named");
        return;
    }
    CHECK_TEXT("dtype", td_text_of(pair->golden.dtype->name), "int8");
    CHECK_INT("count", pair->target.count, 2);
    CHECK(pair->target.norm == 5 && pair->golden.largest == 4 && pair->distance == 0,
          "norm %g, largest %g, distance %g", pair->target.norm, pair->golden.largest,
          pair->distance);
}

TEST(each_pair_of_a_batch_gets_its_own_result_on_any_number_of_threads) {
    const char *path = unit_file((td_text){npy, sizeof npy - 1});
    td_error err;
    td_db host = {.err = &err};
    REQUIRE(sqlite3_open(":memory:", &host.handle) == SQLITE_OK);
    for (int threads = 0; threads <= 12; threads += 3) {
        td_tensor_pair pairs[PAIRS];
        for (int i = 0; i < PAIRS; i++)
            pairs[i] = (td_tensor_pair){.target.path = path,
                                        .golden.path = i % MISSING_EVERY ? path : "no/such.pt"};
        CHECK_INT("result", td_tensor_pairs_measure(pairs, PAIRS, threads, &host), SQLITE_OK);
        for (int i = 0; i < PAIRS; i++)
            check_pair(&pairs[i], i % MISSING_EVERY == 0);
        td_tensor_pairs_clear(pairs, PAIRS);
    }
    td_db_finalize(&host);
    CHECK_INT("close", sqlite3_close(host.handle), SQLITE_OK);
}
