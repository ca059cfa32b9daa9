#include "findings.h"

#include "cmocka_prelude.h"
#include "shell.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Prints each key of the report on a line, with its value if that is a text or a number. */
#define KEYS_AND_VALUES                                                                            \
    "grep -oE '\"[a-z_]+\": *(\"([^\"\\\\]|\\\\.)*\"|[0-9]+)?' \"$SCRATCH/report.json\""

const char *reported_findings(void)
{
    const struct ran ran =
        shell("%s", KEYS_AND_VALUES
              " | awk '"
              "{ key = value = $0; sub(/:.*/, \"\", key); sub(/^[^:]*: */, \"\", value);"
              "  gsub(/\"/, \"\", key); gsub(/^\"|\"$/, \"\", value) }"
              "key == \"ignored\" { whole = 1; exit }"
              "key == \"kind\" { kind = value }"
              "key == \"level\" { printf \"%s%s %s:\", (count++ ? \"\\n\" : \"\"), value, kind }"
              "key == \"bytes\" && value != \"\" { printf \" %s bytes;\", value }"
              "key == \"name\" { printf \" %s\", value }"
              "key == \"place\" { printf \"%s;\", (value == \"\" ? \"\" : \" at \" value) }"
              "END { if (count) print \"\"; exit !whole }'");
    assert_status(ran, 0);
    return ran.out;
}

long reported_number(const char *key)
{
    const struct ran ran = shell("%s | sed -n 's/^\"%s\": *//p' | grep .", KEYS_AND_VALUES, key);
    assert_status(ran, 0);
    return strtol(ran.out, NULL, 10);
}

void check_reported(const char *level_and_kind, const char *first, const char *second,
                    const char *file, int line)
{
    const char *findings = reported_findings();
    const size_t kind_length = strlen(level_and_kind);
    for (const char *start = findings; *start; start = strchr(start, '\n') + 1) {
        char finding[4096];
        snprintf(finding, sizeof finding, "%.*s", (int)strcspn(start, "\n"), start);
        if (strncmp(finding, level_and_kind, kind_length) == 0 && finding[kind_length] == ':' &&
            strstr(finding, first) && strstr(finding, second))
            return;
    }
    fprintf(stderr, "%s:%d: expected %s, with \"%s\" and \"%s\", in:\n%s\n", file, line,
            level_and_kind, first, second, findings);
    fail();
}
