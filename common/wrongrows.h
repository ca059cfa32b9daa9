/* Everything that a bug's main.c and step.cu can use. docs/architecture.md gives the tour. */
#ifndef WRONGROWS_H
#define WRONGROWS_H

#include <cuda_runtime.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "buffers.h"
#include "bug.h"
#include "checked.h"
#include "expect.h"
#include "graphs.h"
#include "pool.h"
#include "rows.h"
#include "seal.h"
#include "stop.h"
#include "trial.h"
#include "watch.h"

#ifdef __cplusplus
}

#include "launch.h"
#else
/* Nothing calls a check() in main.c, so the rows that it compares would go unchecked in silence. */
/* clang-format off */
#define check(...) _Pragma("GCC error \"check() is no longer called. Delete it, and say in prepare() what the rows must hold: must_equal() replaces expect_rows(), and must_hold() replaces expect_scaled(). docs/changelog.md has examples\"") check(__VA_ARGS__)
/* clang-format on */
#endif

#endif
