/* Any bytes as JSON or XML text. What the format cannot hold becomes U+FFFD. */
#ifndef WRONGROWS_MARKUP_H
#define WRONGROWS_MARKUP_H

#include "base/text.h"

/* A JSON string, with its quotes. NULL gives null. */
const char *json_quoted(const char *text);

/* For an element's text, or an attribute's between double quotes. */
void xml_write(FILE *out, const char *text);

#endif
