/*
 * CPython's own functions for frames need the GIL. We cannot wait for it: PyTorch calls us under
 * its allocator's lock, which the GIL's owner may want. So we read the frames by their layout.
 * That is safe because only this thread changes them, and each frame keeps its code alive.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for RTLD_DEFAULT */
#endif

#include "python_frames.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Offsets in bytes, from offsetof() on each version's headers. 0 marks what a version lacks. */
struct python_layout {
    size_t thread_frame; /* PyThreadState: frame, cframe or current_frame */
    bool has_cframe;     /* 3.11 and 3.12 reach the frame by way of a _PyCFrame */
    size_t cframe_frame;
    size_t frame_caller, frame_code, frame_owner;
    size_t frame_instruction; /* an index up to 3.10, and then a pointer */
    size_t index_unit;        /* the bytes in one step of that index */
    size_t code_file, code_first_traceable, code_instructions;
    size_t ascii_characters, other_characters; /* in a string */
};

enum { OLDEST_MINOR = 9, NEWEST_MINOR = 14 };

/* clang-format off */
static const struct python_layout layouts[NEWEST_MINOR + 1] = {
    /*      thread           frame                code           string */
    [9]  = {24, false, 0,    24, 32,  0, 104, 1,  104,   0,   0,  48, 72},
    [10] = {24, false, 0,    24, 32,  0,  96, 2,  104,   0,   0,  48, 72},
    [11] = {56, true,  8,    48, 32, 69,  56, 0,  112, 168, 184,  48, 72},
    [12] = {56, true,  0,     8,  0, 70,  56, 0,  112, 176, 192,  40, 56},
    [13] = {72, false, 0,     8,  0, 70,  56, 0,  112, 184, 200,  40, 56},
    [14] = {72, false, 0,     8,  0, 74,  56, 0,  112, 192, 208,  40, 56},
};
/* clang-format on */

/* These are the same in all of those versions. */
enum { OBJECT_TYPE = 8, TYPE_BASIC_SIZE = 32, STRING_LENGTH = 16, STRING_STATE = 32 };
enum { STRING_WIDTH_SHIFT = 2, STRING_WIDTH_MASK = 7, STRING_IS_ASCII = 0x40 };
enum { OWNED_BY_GENERATOR = 1, FIRST_OWNER_WITHOUT_CODE = 3 };
enum { INSTRUCTION_SIZE = 2, REFERENCE_TAG = 3 };

/* None of these functions takes a lock or allocates. */
static struct {
    int (*is_initialized)(void);
    const char *(*this_thread)(void);
    int (*line_of)(const void *code, int offset);
    const char *code_type, *string_type;
} python;

static const struct python_layout *_Atomic known_layout; /* set last, and only if all is well */
static char inductor_cache[PATH_MAX];

static const char *pointer_at(const char *object, size_t offset)
{
    const char *pointer;
    memcpy(&pointer, object + offset, sizeof pointer);
    return pointer;
}

static int int_at(const char *object, size_t offset)
{
    int value;
    memcpy(&value, object + offset, sizeof value);
    return value;
}

static size_t size_at(const char *object, size_t offset)
{
    size_t value;
    memcpy(&value, object + offset, sizeof value);
    return value;
}

/* ---- Which Python this is */

static bool find(const char *name, void *pointer)
{
    void *found = dlsym(RTLD_DEFAULT, name);
    memcpy(pointer, &found, sizeof found);
    return found != NULL;
}

static bool find_all(void)
{
    return find("Py_IsInitialized", &python.is_initialized) &&
           find("PyGILState_GetThisThreadState", &python.this_thread) &&
           find("PyCode_Addr2Line", &python.line_of) && find("PyCode_Type", &python.code_type) &&
           find("PyUnicode_Type", &python.string_type);
}

/* A free-threaded build has a longer header on every object, and so do some debug builds. */
static bool objects_match(const struct python_layout *layout)
{
    const char *type_type;
    if (!find("PyType_Type", &type_type) || pointer_at(python.code_type, OBJECT_TYPE) != type_type)
        return false;
    return !layout->code_instructions ||
           size_at(python.code_type, TYPE_BASIC_SIZE) == layout->code_instructions;
}

static const char *refuse(long major, long minor, const char *why)
{
    static char clause[128];
    snprintf(clause, sizeof clause, "Python %ld.%ld %s", major, minor, why);
    return clause;
}

const char *find_python(void)
{
    const char *(*get_version)(void);
    if (!find("Py_GetVersion", &get_version))
        return NULL;

    char *rest;
    const long major = strtol(get_version(), &rest, 10);
    const long minor = *rest == '.' ? strtol(rest + 1, &rest, 10) : 0;
    rest += strspn(rest, ".0123456789");
    if (major > 3 || (major == 3 && minor > NEWEST_MINOR))
        return refuse(major, minor, "is newer than the audit knows");
    if (major < 3 || minor < OLDEST_MINOR)
        return refuse(major, minor, "is older than the audit knows");
    if (*rest == 'a' || *rest == 'b') /* the layout is fixed from the first release candidate */
        return refuse(major, minor, "is an alpha or beta, which the audit does not know");
    if (!find_all() || !objects_match(&layouts[minor]))
        return refuse(major, minor,
                      "is a free-threaded or other special build, which the audit does not know");

    const char *cache = getenv("TORCHINDUCTOR_CACHE_DIR");
    snprintf(inductor_cache, sizeof inductor_cache, "%s", cache ? cache : "");
    known_layout = &layouts[minor];
    return NULL;
}

/* ---- File names */

/* Writes a character as the file system has it, and returns its length. */
static size_t encode(uint32_t character, unsigned char bytes[4])
{
    const bool stands_for_a_byte = character >= 0xdc80 && character <= 0xdcff; /* PEP 383 */
    if (character < 0x80 || stands_for_a_byte) {
        bytes[0] = (unsigned char)character;
        return 1;
    }
    static const unsigned char first_byte[] = {[2] = 0xc0, [3] = 0xe0, [4] = 0xf0};
    const size_t length = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        bytes[i] = 0x80 | (character & 0x3f);
    bytes[0] = first_byte[length] | character;
    return length;
}

static uint32_t character_at(const void *characters, int width, size_t index)
{
    return width == 1   ? ((const uint8_t *)characters)[index]
           : width == 2 ? ((const uint16_t *)characters)[index]
                        : ((const uint32_t *)characters)[index];
}

/* The text of a string, in fewer than `size` bytes. The result may lie in `buffer`. */
static const char *text_of_string(const struct python_layout *layout, const char *string,
                                  char *buffer, size_t size)
{
    const int state = int_at(string, STRING_STATE);
    const int width = state >> STRING_WIDTH_SHIFT & STRING_WIDTH_MASK;
    const bool ascii = state & STRING_IS_ASCII;
    const char *characters = string + (ascii ? layout->ascii_characters : layout->other_characters);
    size_t left = size_at(string, STRING_LENGTH);
    if (ascii && left < size)
        return characters;

    /* From the end, which says most about a path. */
    static const char dots[3] = {'.', '.', '.'};
    char *start = buffer + size - 1;
    *start = '\0';
    while (left > 0) {
        unsigned char bytes[4];
        const size_t length = encode(character_at(characters, width, --left), bytes);
        if ((size_t)(start - buffer) < length + sizeof dots)
            return memcpy(start - sizeof dots, dots, sizeof dots);
        start = memcpy(start - length, bytes, length);
    }
    return start;
}

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Frameworks, their generated code and the standard library: all between the user and a launch. */
static bool is_plumbing(const char *file)
{
    static const char packages[] = "-packages/";
    static const char *const frameworks[] = {"torch/",  "triton/",    "jax/",  "jaxlib/",
                                             "cupy/",   "numba",      "cuda/", "warp/",
                                             "pycuda/", "tensorflow/"};
    const char *const installed = strstr(file, packages);
    for (const char *at = installed; at; at = strstr(at + 1, packages))
        for (size_t i = 0; i < sizeof frameworks / sizeof *frameworks; i++)
            if (begins_with(at + strlen(packages), frameworks[i]))
                return true;
    const bool standard = !installed && strstr(file, "/lib/python3");
    const bool generated = *file == '<' || strstr(file, "/torchinductor_") ||
                           (*inductor_cache && begins_with(file, inductor_cache));
    return standard || generated;
}

/* ---- Frames */

struct python_position {
    const char *code, *file; /* Python's objects */
    int offset;              /* of the current instruction, in bytes */
};

static const char *innermost_frame(const struct python_layout *layout)
{
    const char *thread = python.this_thread();
    const char *found = thread ? pointer_at(thread, layout->thread_frame) : NULL;
    return found && layout->has_cframe ? pointer_at(found, layout->cframe_frame) : found;
}

/* False for the frames that a traceback leaves out: the interpreter's own, and half-made ones. */
static bool read_position(const struct python_layout *layout, const char *frame,
                          struct python_position *position)
{
    const int owner = layout->frame_owner ? frame[layout->frame_owner] : 0;
    if (owner >= FIRST_OWNER_WITHOUT_CODE)
        return false;
    const char *code = pointer_at(frame, layout->frame_code);
    if (code)
        code -= (uintptr_t)code & REFERENCE_TAG;
    if (!code || pointer_at(code, OBJECT_TYPE) != python.code_type)
        return false;

    if (layout->index_unit) {
        position->offset = int_at(frame, layout->frame_instruction) * (int)layout->index_unit;
    } else {
        const char *instruction = pointer_at(frame, layout->frame_instruction);
        position->offset = (int)(instruction - (code + layout->code_instructions));
        const int start = int_at(code, layout->code_first_traceable) * INSTRUCTION_SIZE;
        if (owner != OWNED_BY_GENERATOR && position->offset < start)
            return false;
    }
    position->code = code;
    position->file = pointer_at(code, layout->code_file);
    /* A subclass of str keeps its characters elsewhere. */
    return position->file && pointer_at(position->file, OBJECT_TYPE) == python.string_type;
}

static void describe(struct python_frame *frame, const char *file, struct python_position position)
{
    const int line = python.line_of(position.code, position.offset);
    memcpy(frame->file, file, strlen(file) + 1);
    frame->line = line > 0 ? line : 0;
}

size_t python_frames(struct python_frame *frames, size_t most)
{
    const struct python_layout *layout = known_layout;
    if (!layout || !most || !python.is_initialized())
        return 0;

    char buffer[sizeof frames->file];
    const char *file = NULL;
    struct python_position last = {0};
    bool plumbing = false;
    size_t count = 0;
    for (const char *frame = innermost_frame(layout); frame && count < most;
         frame = pointer_at(frame, layout->frame_caller)) {
        struct python_position position;
        if (read_position(layout, frame, &position)) {
            if (!file || position.file != last.file) {
                file = text_of_string(layout, position.file, buffer, sizeof buffer);
                plumbing = is_plumbing(file);
            }
            if (!plumbing)
                describe(&frames[count++], file, position);
            last = position;
        }
        /* Python frees the frames of daemon threads as it exits, but it says so first. */
        if (!python.is_initialized())
            return 0;
    }
    if (!count && file)
        describe(&frames[count++], file, last);
    return count;
}
