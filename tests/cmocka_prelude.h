/* cmocka.h, after the standard headers that it needs and does not include, and the lanes. */
#ifndef WRONGROWS_CMOCKA_PRELUDE_H
#define WRONGROWS_CMOCKA_PRELUDE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#include <cmocka.h>
#ifdef __cplusplus
}
#endif

#include "support/lanes.h"

#endif
