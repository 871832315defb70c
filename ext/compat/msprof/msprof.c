#include "ext/compat/msprof/msprof.h"

#include <stdarg.h>

const char *td_msprof_format(td_msprof *run, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *formatted = sqlite3_vmprintf(format, values);
    va_end(values);
    const char *kept = formatted ? td_arena_copy(&run->arena, td_text_of(formatted)) : NULL;
    sqlite3_free(formatted);
    return kept;
}
