/* Turns preprocessed CUDA into C++ for the CPU model. docs/internals/model.md shows each change. */
#ifndef WRONGROWS_MODEL_REWRITE_H
#define WRONGROWS_MODEL_REWRITE_H

#include "declarations.h"

/* passes.c: the device pass's text, with the host pass's version of each host function. */
char *merge_passes(const char *device, const char *host);

/* launches.c */
void rewrite_launches(struct token *tokens);
/* Makes a kernel's definition launch itself when the host calls it. */
void rewrite_kernel(const struct declaration *kernel);

/* variables.c: rewrites the declaration from `first` to its `;`. */
void rewrite_variables(struct token *first, struct token *end, bool in_function);

/* rewrite.c: writes the C++. If the model lacks something, it says so on `errors` and is false. */
bool rewrite(const char *text, FILE *out, FILE *errors);

#endif
