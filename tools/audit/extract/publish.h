/* Putting a finished bundle in the user's folder: all of it, or none. */
#ifndef WRONGROWS_PUBLISH_H
#define WRONGROWS_PUBLISH_H

#include "cut.h"

/* Dies unless a bundle could go in --output. It leaves nothing there. */
void require_output(const struct extract_options *options);

/* Copies those files from `folder`, in place of any earlier bundle; or dies. */
void publish(const char *folder, struct strings names, const struct extract_options *options);

#endif
