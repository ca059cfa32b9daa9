#include "markup.h"

#include <string.h>

/* The bytes of the UTF-8 character at `at`, or 0 if it is not one. */
static size_t character_length(const unsigned char *at)
{
    const size_t length = *at < 0x80   ? 1
                          : *at < 0xc2 ? 0
                          : *at < 0xe0 ? 2
                          : *at < 0xf0 ? 3
                          : *at < 0xf5 ? 4
                                       : 0;
    for (size_t i = 1; i < length; i++)
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    const bool overlong = (*at == 0xe0 && at[1] < 0xa0) || (*at == 0xf0 && at[1] < 0x90);
    const bool no_character = (*at == 0xed && at[1] >= 0xa0) || (*at == 0xf4 && at[1] >= 0x90);
    return overlong || no_character ? 0 : length;
}

const char *json_quoted(const char *text)
{
    if (!text)
        return "null";
    struct capture capture;
    FILE *out = capture_begin(&capture);
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const size_t length = character_length(at);
        if (length == 0 || *at < ' ' || *at == 0x7f)
            fprintf(out, "\\u%04x", length ? *at : 0xfffd);
        else if (*at == '"' || *at == '\\')
            fprintf(out, "\\%c", *at);
        else
            fwrite(at, 1, length, out);
        at += length ? length : 1;
    }
    fputc('"', out);
    return capture_end(&capture);
}

/* XML 1.0 cannot hold most control characters, nor U+FFFE and U+FFFF, even as references. */
static bool fits_xml(const unsigned char *at)
{
    if (*at < ' ')
        return strchr("\t\n\r", *at) != NULL;
    return character_length(at) && !(at[0] == 0xef && at[1] == 0xbf && at[2] >= 0xbe);
}

void xml_write(FILE *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const size_t length = character_length(at);
        if (!fits_xml(at))
            fputs("&#xfffd;", out);
        else if (strchr("<>&\"\t\n\r\x7f", *at))
            fprintf(out, "&#%d;", *at);
        else
            fwrite(at, 1, length, out);
        at += length ? length : 1;
    }
}
