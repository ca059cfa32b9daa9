/*
 * CPython's own functions for frames need the GIL. We cannot wait for it: PyTorch calls us under
 * its allocator's lock, which the GIL's owner may want. So we read the frames by their layout.
 * That is safe because only this thread changes them, and each frame keeps its code alive.
 * It is also safe for a thread that is waiting for this one.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for RTLD_DEFAULT and process_vm_readv() */
#endif

#include "python_frames.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* Offsets in bytes, from offsetof() on each version's headers. 0 marks what a version lacks. */
struct python_layout {
    size_t thread_frame; /* PyThreadState: frame, cframe or current_frame */
    bool has_cframe;     /* 3.11 and 3.12 reach the frame by way of a _PyCFrame */
    size_t cframe_frame;
    size_t frame_caller, frame_code, frame_owner;
    size_t frame_instruction; /* an index up to 3.10, and then a pointer */
    size_t index_unit;        /* the bytes in one step of that index */
    size_t code_file, code_first_traceable, code_instructions, code_name;
    size_t code_version;                       /* a number that no other code object has had */
    size_t code_first_line, code_lines;        /* only where there is no such number */
    size_t ascii_characters, other_characters; /* in a string */
};

enum { OLDEST_MINOR = 9, NEWEST_MINOR = 14 };

/* clang-format off */
static const struct python_layout layouts[NEWEST_MINOR + 1] = {
    /*      thread           frame                code                              string */
    [9]  = {24, false, 0,    24, 32,  0, 104, 1,  104,   0,   0, 112,  0, 40, 120,  48, 72},
    [10] = {24, false, 0,    24, 32,  0,  96, 2,  104,   0,   0, 112,  0, 40, 120,  48, 72},
    [11] = {56, true,  8,    48, 32, 69,  56, 0,  112, 168, 184, 120,  0, 72, 136,  48, 72},
    [12] = {56, true,  0,     8,  0, 70,  56, 0,  112, 176, 192, 120, 92,  0,   0,  40, 56},
    [13] = {72, false, 0,     8,  0, 70,  56, 0,  112, 184, 200, 120, 92,  0,   0,  40, 56},
    [14] = {72, false, 0,     8,  0, 74,  56, 0,  112, 192, 208, 120, 92,  0,   0,  40, 56},
};
/* clang-format on */

/* These are the same in all of those versions. */
enum { OBJECT_TYPE = 8, TYPE_BASIC_SIZE = 32, STRING_LENGTH = 16, STRING_STATE = 32 };
enum { STRING_WIDTH_SHIFT = 2, STRING_WIDTH_MASK = 7, STRING_IS_ASCII = 0x40 };
enum { OWNED_BY_GENERATOR = 1, FIRST_OWNER_WITHOUT_CODE = 3 };
enum { INSTRUCTION_SIZE = 2, REFERENCE_TAG = 3, BYTES_CONTENTS = 32, THREAD_NEXT = 8 };
enum { FRAME_START = 56 }; /* these bytes have a frame's caller and its code */

/* None of these functions takes a lock or allocates. */
static struct {
    int (*is_initialized)(void);
    const char *(*this_thread)(void);
    const void *(*main_interpreter)(void);
    const char *(*first_thread)(const void *interpreter);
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
           find("PyInterpreterState_Main", &python.main_interpreter) &&
           find("PyInterpreterState_ThreadHead", &python.first_thread) &&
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

bool is_python_plumbing(const char *file)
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

struct python_stack own_python_stack(void)
{
    const struct python_layout *layout = known_layout;
    return (struct python_stack){layout && python.is_initialized() ? innermost_frame(layout)
                                                                   : NULL};
}

size_t read_python_stack(struct python_stack stack, struct python_frame *frames, size_t most)
{
    const struct python_layout *layout = known_layout;
    char buffer[sizeof frames->file];
    const char *file = NULL;
    struct python_position last = {0};
    bool plumbing = false;
    size_t count = 0;
    for (const char *frame = stack.frame; frame && count < most;
         frame = pointer_at(frame, layout->frame_caller)) {
        struct python_position position;
        if (read_position(layout, frame, &position)) {
            if (!file || position.file != last.file) {
                file = text_of_string(layout, position.file, buffer, sizeof buffer);
                plumbing = is_python_plumbing(file);
                if (count && strstr(file, "/_pytest/")) /* the test's callers say nothing */
                    break;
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

size_t python_frames(struct python_frame *frames, size_t most)
{
    return read_python_stack(own_python_stack(), frames, most);
}

/* ---- Knowing a stack again */

static uint64_t mix(uint64_t key, uint64_t word)
{
    key = (key ^ word) * 0x9e3779b97f4a7c15;
    return key ^ key >> 29;
}

/* Each word is weighed by its place. The last may overlap the one before, or the object's header.
 */
static uint64_t sum_of(const char *bytes, size_t size)
{
    uint64_t sum = size, weighed = 0;
    for (size_t at = 0; at + sizeof sum < size; at += sizeof sum) {
        sum += size_at(bytes, at);
        weighed += sum;
    }
    return mix(mix(mix(0, weighed), sum), size_at(bytes + size - sizeof sum, 0));
}

/* Tells a code object from an earlier one at its address. */
static uint64_t identity_of(const struct python_layout *layout, struct python_position position)
{
    if (layout->code_version)
        return (uint32_t)int_at(position.code, layout->code_version);
    const int state = int_at(position.file, STRING_STATE);
    const uint64_t file = sum_of(
        position.file +
            (state & STRING_IS_ASCII ? layout->ascii_characters : layout->other_characters),
        size_at(position.file, STRING_LENGTH) * (state >> STRING_WIDTH_SHIFT & STRING_WIDTH_MASK));
    const char *lines = pointer_at(position.code, layout->code_lines);
    return mix(mix(file, (uint32_t)int_at(position.code, layout->code_first_line)),
               sum_of(lines + BYTES_CONTENTS, size_at(lines, STRING_LENGTH)));
}

uint64_t python_stack_key(struct python_stack stack)
{
    const struct python_layout *layout = known_layout;
    uint64_t key = 0;
    for (const char *frame = stack.frame; frame; frame = pointer_at(frame, layout->frame_caller)) {
        struct python_position position;
        if (read_position(layout, frame, &position))
            key = mix(key, mix((uintptr_t)position.code, identity_of(layout, position)) +
                               (uint32_t)position.offset);
        if (!python.is_initialized())
            return 0;
    }
    return key;
}

/* ---- Other threads */

/* A running thread may free what we are about to read, so the kernel reads it for us. */
struct thread_search {
    const struct python_layout *layout;
    pid_t process;
    long reads_left; /* a list that changes under us could have a loop */
};

static bool copy_safely(struct thread_search *search, void *to, const char *object, size_t offset,
                        size_t size)
{
    if (!object || --search->reads_left < 0)
        return false;
    const struct iovec target = {to, size}, source = {(char *)object + offset, size};
    /* If errno is left at EFAULT, guards.c reports that a system call of the program failed. */
    const int programs_errno = errno;
    const ssize_t copied = process_vm_readv(search->process, &target, 1, &source, 1, 0);
    errno = programs_errno;
    return copied == (ssize_t)size;
}

static const char *safe_pointer_at(struct thread_search *search, const char *object, size_t offset)
{
    const char *pointer;
    return copy_safely(search, &pointer, object, offset, sizeof pointer) ? pointer : NULL;
}

static bool is_named(struct thread_search *search, const char *code, const char *function)
{
    char text[64];
    const size_t size = strnlen(function, sizeof text - 1) + 1;
    const char *name = safe_pointer_at(search, code - ((uintptr_t)code & REFERENCE_TAG),
                                       search->layout->code_name);
    return copy_safely(search, text, name, search->layout->ascii_characters, size) &&
           memcmp(text, function, size) == 0;
}

static const char *frame_of_call(struct thread_search *search, const char *thread,
                                 const char *function)
{
    const struct python_layout *layout = search->layout;
    const char *frame = safe_pointer_at(search, thread, layout->thread_frame);
    if (layout->has_cframe)
        frame = safe_pointer_at(search, frame, layout->cframe_frame);
    char start[FRAME_START];
    for (; copy_safely(search, start, frame, 0, sizeof start);
         frame = pointer_at(start, layout->frame_caller)) {
        const char *code = pointer_at(start, layout->frame_code);
        if (code && is_named(search, code, function))
            return frame;
    }
    return NULL;
}

struct python_stack only_python_stack_in(const char *function)
{
    struct thread_search search = {known_layout, getpid(), .reads_left = 100000};
    if (!search.layout || !python.is_initialized())
        return (struct python_stack){NULL};
    const char *found = NULL;
    size_t count = 0;
    for (const char *thread = python.first_thread(python.main_interpreter()); thread;
         thread = safe_pointer_at(&search, thread, THREAD_NEXT)) {
        const char *frame =
            thread == python.this_thread() ? NULL : frame_of_call(&search, thread, function);
        found = frame ? frame : found;
        count += frame != NULL;
    }
    return (struct python_stack){count == 1 && search.reads_left >= 0 ? found : NULL};
}
