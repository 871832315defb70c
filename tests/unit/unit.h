/* CUnit tests that register themselves. Each file is a suite. */
#ifndef TD_UNIT_H
#define TD_UNIT_H
#include "loaders/base/buffer.h"

#include <CUnit/CUnit.h>

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void) {                               \
        unit_register(__FILE__, #name, name);                                                      \
    }                                                                                              \
    static void name(void)

/* Ends the test unless `condition` holds. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!CU_assertImplementation(!!(condition), __LINE__, #condition, __FILE__, "", CU_FALSE)) \
            return;                                                                                \
    } while (0)

void unit_register(const char *file, const char *name, void (*test)(void));

/* The next of a repeatable series of random numbers; `state` starts as any seed. */
uint64_t unit_random(uint64_t *state);

/* Writes the scratch file of this process and returns its path. */
const char *unit_file(td_text contents);

#endif
