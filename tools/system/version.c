#include "version.h"

const char kit_version[] = VERSION, kit_commit[] = COMMIT;
