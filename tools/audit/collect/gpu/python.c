/* The Python line behind a CUDA call, through CPython's stable ABI, if the process has it. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for RTLD_DEFAULT */
#endif

#include "collector.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define PYTHON_FUNCTIONS(X)                                                                        \
    X(int, Py_IsInitialized, (void))                                                               \
    X(void, Py_DecRef, (void *))                                                                   \
    X(void, Py_IncRef, (void *))                                                                   \
    X(void *, PyGILState_GetThisThreadState, (void))                                               \
    X(int, PyGILState_Check, (void))                                                               \
    X(int, PyGILState_Ensure, (void))                                                              \
    X(void, PyGILState_Release, (int))                                                             \
    X(void, PyErr_Fetch, (void **, void **, void **))                                              \
    X(void, PyErr_Restore, (void *, void *, void *))                                               \
    X(int, PyGC_Disable, (void))                                                                   \
    X(int, PyGC_Enable, (void))                                                                    \
    X(void *, PyEval_GetFrame, (void))                                                             \
    X(void *, PyFrame_GetBack, (void *))                                                           \
    X(void *, PyFrame_GetCode, (void *))                                                           \
    X(int, PyFrame_GetLineNumber, (void *))                                                        \
    X(void *, PyObject_GetAttrString, (void *, const char *))                                      \
    X(const char *, PyUnicode_AsUTF8AndSize, (void *, void *))
/* clang-format on */

#define MEMBER(result, name, parameters) result(*name) parameters; /* NOLINT(bugprone-macro-*) */
static struct {
    PYTHON_FUNCTIONS(MEMBER)
} python;
static bool has_python;

static bool find(const char *name, void *function)
{
    void *found = dlsym(RTLD_DEFAULT, name);
    memcpy(function, &found, sizeof found);
    return found != NULL;
}

void find_python(void)
{
#define FIND(result, name, parameters) find(#name, &python.name) &&
    has_python = PYTHON_FUNCTIONS(FIND) true;
}

/* Frameworks, their generated code and the standard library: all between the user and a launch. */
static bool is_plumbing(const char *file)
{
    static const char *const folders[] = {
        "-packages/torch/",  "-packages/triton/",     "-packages/jax/",  "-packages/jaxlib/",
        "-packages/cupy/",   "-packages/numba",       "-packages/cuda/", "-packages/warp/",
        "-packages/pycuda/", "-packages/tensorflow/", "/torchinductor_"};
    const char *generated = getenv("TORCHINDUCTOR_CACHE_DIR");
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (strstr(file, folders[i]))
            return true;
    return *file == '<' || (strstr(file, "/lib/python3") && !strstr(file, "-packages/")) ||
           (generated && *generated && strncmp(file, generated, strlen(generated)) == 0);
}

/* The innermost frame that is not plumbing, or else the outermost. */
static bool describe_frames(char *location, size_t size)
{
    bool described = false, users = false;
    void *frame = python.PyEval_GetFrame();
    python.Py_IncRef(frame);
    while (frame) {
        void *code = python.PyFrame_GetCode(frame);
        void *name = python.PyObject_GetAttrString(code, "co_filename");
        const char *file = name ? python.PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
        if (file) {
            snprintf(location, size, "%s:%d", file, python.PyFrame_GetLineNumber(frame));
            described = true;
            users = !is_plumbing(file);
        }
        void *caller = users || !file ? NULL : python.PyFrame_GetBack(frame);
        python.Py_DecRef(name);
        python.Py_DecRef(code);
        python.Py_DecRef(frame);
        frame = caller;
    }
    return described;
}

bool python_location(char *location, size_t size, bool may_wait)
{
    /* A library's own thread has no frames, and the GIL's owner may be waiting for it. */
    if (!has_python || !python.Py_IsInitialized() || !python.PyGILState_GetThisThreadState() ||
        (!may_wait && !python.PyGILState_Check()))
        return false;
    const int gil = python.PyGILState_Ensure();
    const bool collecting = python.PyGC_Disable(); /* a finaliser could call CUDA, unseen */
    void *type, *value, *traceback;
    python.PyErr_Fetch(&type, &value, &traceback);
    const bool described = describe_frames(location, size);
    python.PyErr_Restore(type, value, traceback);
    if (collecting)
        python.PyGC_Enable();
    python.PyGILState_Release(gil);
    return described;
}
