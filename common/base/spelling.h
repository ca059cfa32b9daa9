/* Guessing what a misspelt name stands for. */
#ifndef WRONGROWS_SPELLING_H
#define WRONGROWS_SPELLING_H

#include "text.h"

/*
 * " Did you mean list?", with the names that are nearest to `typed`, or "" if none is near. It
 * starts with a space, so that it can follow a sentence.
 */
const char *did_you_mean(const char *typed, struct strings names);

#endif
