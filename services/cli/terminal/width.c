#include "services/cli/terminal/width.h"

#include <locale.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wchar.h>

/* Returns the bytes of the longest prefix within `limit` columns, and sets the columns it takes. */
static size_t measure(const char *text, size_t limit, size_t *columns)
{
    /* The text is UTF-8 whatever the user's locale says. */
    static locale_t unicode;
    if (!unicode) {
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    }
    locale_t previous = uselocale(unicode);
    size_t size = strlen(text);
    size_t offset = 0;
    *columns = 0;
    while (offset < size) {
        wchar_t character = 0;
        size_t bytes = mbrtowc(&character, text + offset, size - offset, &(mbstate_t){0});
        int known_width = bytes <= size ? wcwidth(character) : -1;
        size_t width = known_width < 0 ? 1 : (size_t)known_width;
        if (*columns + width > limit) {
            break;
        }
        *columns += width;
        offset += bytes <= size ? bytes : 1;
    }
    uselocale(previous);
    return offset;
}

size_t width_of(const char *text)
{
    size_t columns = 0;
    measure(text, SIZE_MAX, &columns);
    return columns;
}

const char *width_fit(arena_t *arena, const char *text, size_t columns)
{
    size_t taken = 0;
    if (text[measure(text, columns, &taken)] == '\0') {
        return text;
    }
    size_t size = measure(text, columns > 0 ? columns - 1 : 0, &taken);
    return arena_printf(arena, "%.*s…", (int)size, text);
}

size_t width_of_terminal(FILE *stream)
{
    struct winsize window = {0};
    bool known = ioctl(fileno(stream), TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    return known ? window.ws_col : SIZE_MAX;
}
