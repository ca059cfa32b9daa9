#include "version.h"

#ifndef VERSION
#define VERSION "unknown"
#endif
#ifndef COMMIT
#define COMMIT "unknown"
#endif

const char kit_version[] = VERSION, kit_commit[] = COMMIT;
