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
