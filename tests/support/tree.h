/* A small copy of the checkout in the scratch folder, for tests that call make. */
#ifndef WRONGROWS_TREE_H
#define WRONGROWS_TREE_H

/* Its path holds a space, as a user's may. */
#define TREE "\"$SCRATCH/a tree\""
#define IN_TREE "cd " TREE " && unset BUILD && "

/* Builds for the CPU model alone, and quickly. */
#define MAKE "make NVCC= STRICT= CFLAGS=-O0 CXXFLAGS=-O0 "

/* Prints the names at the top of the checkout. */
#define TOP_LEVEL "make NVCC= top-level"

/* A cmocka set-up. The copy has two bugs, frozen-scalar and cache-onload-race, and no program. */
int tree_create(void **state);

/* Gives a copy the real build's objects for common/ and tools/, to save time. 0 if done.
 */
int tree_borrow_objects(const char *tree);

#endif
