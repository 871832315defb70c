/* SQLite's own printf ignores the locale but gets the last digits wrong on some versions, so this
 * uses the C library, with the calling thread in the "C" locale meanwhile. */
#include "ext/json_real.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void write_digits(td_buffer *out, double value) {
    char text[sizeof "-1.2345678901234567e-308"];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (digits == DBL_DECIMAL_DIG || strtod(text, NULL) == value) break;
    }
    td_buffer_add_string(out, text);
    if (!strpbrk(text, ".e")) td_buffer_add_string(out, ".0");
}

void td_json_write_real(td_buffer *out, double value) {
    if (!isfinite(value)) {
        td_buffer_add_string(out, "null");
        return;
    }
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        out->failed = true;
        return;
    }
    locale_t hosts = uselocale(plain);
    write_digits(out, value);
    uselocale(hosts);
    freelocale(plain);
}
