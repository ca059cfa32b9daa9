/* Running `bundle -- COMMAND`, and its replayers, against the mocks in mock/. */
#ifndef WRONGROWS_TESTS_EXTRACTING_H
#define WRONGROWS_TESTS_EXTRACTING_H

#include "cmocka_prelude.h"

#include "shell.h"

/* Starts a shell command in the scratch folder, with the mock as the driver. */
#define MOCKED                                                                                     \
    "cd \"$SCRATCH\" && export WRONGROWS_HOME=\"$BUILD\" LD_LIBRARY_PATH=\"$BUILD/tests/mock\" "   \
    "PATH=\"$BUILD/tests/mock:$PATH\" && "
#define PROGRAM "\"$BUILD/tests/mock/program\" "

/* Node 2 reads what node 1 wrote, and nothing keeps node 3 from overwriting it first. */
#define ALIAS "triple:B:A add:C:B invert:B:A 1-2 1-3"

/* Skips the test if the mocks are not built, as without cuda.h. */
void require_mocks(void);

/* Bundles the mock program with that graph into the folder `out`, after removing any. */
struct ran bundle_mock(const char *options, const char *graph);

/* Builds out/replay with those flags, and with every warning an error. */
void build_replay(const char *flags);

#endif
