/* What the libFuzzer targets share. Each NAME_fuzz.c defines `fuzz`, and seeds.py its seeds. */
#ifndef TD_FUZZ_H
#define TD_FUZZ_H
#include "loaders/base/buffer.h"

/* Tries one input, which lies in memory of exactly its size. */
void fuzz(td_text input);

/* A property of all inputs. libFuzzer saves the one that breaks it. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* Requires that a reader's failure blames its file, and says why. */
void fuzz_require_refusal(int rc, const td_error *err);
/* Shares no code with the readers' own check. */
bool fuzz_is_utf8(td_text text);

/* Writes a scratch file, and returns its path, which lasts until the next call. */
const char *fuzz_file(const char *name, td_text contents);
/* Makes `input` the only contents of a scratch folder, and returns that folder. Each file begins
 * with a line like "==> step0/dump.json"; a name that could lead elsewhere is passed over. */
const char *fuzz_folder(td_text input);

/* A new database in memory, with the extension. */
sqlite3 *fuzz_connect(void);
/* The same for all inputs, emptied: its schema takes longer to create than they do to load. */
sqlite3 *fuzz_empty_database(void);

#endif
