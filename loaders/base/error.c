#include "loaders/base/error.h"

#include "loaders/base/text.h"

#include <stdarg.h>
#include <stdio.h>

void td_error_set(td_error *err, int64_t offset, const char *format, ...) {
    char message[sizeof err->message]; /* the arguments may include the previous message */
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(message, sizeof message, format, arguments) < 0) message[0] = '\0';
    va_end(arguments);

    /* Quoted input may be damaged or cut inside a character, and hosts insist on UTF-8. */
    size_t size = strlen(message);
    size_t sound = 0;
    while ((sound += td_text_utf8_prefix((td_text){message + sound, size - sound})) < size)
        message[sound] = '?';

    memcpy(err->message, message, size + 1);
    err->offset = offset;
}

void td_error_name_file(td_error *err, const char *path) {
    if (err->offset == TD_NO_OFFSET)
        td_error_set(err, TD_NO_OFFSET, "%s: %s", path, err->message);
    else
        td_error_set(err, err->offset, "%s: byte %lld: %s", path, (long long)err->offset,
                     err->message);
}
