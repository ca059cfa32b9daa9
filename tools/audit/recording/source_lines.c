#include "source_lines.h"

#include "lines.h"
#include "recording.h"
#include "system/child.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FRAMES_A_CALL = 500, MAX_CALLERS = 5 };

/* A function, and the line in it. Inlining gives one frame several, the innermost first. */
struct call {
    const char *function, *line;
    enum { OF_USER, OF_CUDA, OF_LIBRARY, OF_SYSTEM } origin;
    const char *text; /* as a source location */
    bool misnamed; /* it is static and inlined, so addr2line names the function round it instead */
};

struct frame {
    const char *offset;
    struct {
        struct call *items;
        size_t count;
    } calls;
};

struct object {
    const char *path;
    struct {
        struct frame *items;
        size_t count;
    } frames;
};

struct address {
    const char *path, *offset;
};

/* Innermost first. */
struct native_stack {
    struct address *items;
    size_t count;
};

struct objects {
    struct object *items;
    size_t count;
};

static bool begins(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool begins_with_any(const char *text, struct strings prefixes)
{
    for (size_t i = 0; i < prefixes.count; i++)
        if (begins(text, prefixes.items[i]))
            return true;
    return false;
}

/* NVIDIA's libraries and the collector. */
static bool is_cuda_library(const char *path)
{
    return begins_with_any(base_name(path),
                           STRINGS("libcuda.", "libcudart", "libcublas", "libcudnn", "libcufft",
                                   "libcufile", "libcupti", "libcurand", "libcusolver",
                                   "libcusparse", "libcutensor", "libnv", "libnccl", "libsanitizer",
                                   "libwrongrows"));
}

static bool is_system_library(const char *path)
{
    return begins_with_any(base_name(path), STRINGS("libc.", "libc-", "libpthread", "libstdc++",
                                                    "libgomp", "libasan", "ld-linux"));
}

static bool is_framework_library(const char *path)
{
    return begins_with_any(base_name(path), STRINGS("libtorch", "libc10"));
}

/* Without its return type, its template's arguments and its parameters. */
static const char *qualified_name(const char *function)
{
    static const char unnamed[] = "(anonymous namespace)::";
    const size_t length = strcspn(function, "<(");
    if (begins(function + length, unnamed))
        return qualified_name(function + length + strlen(unnamed));
    const char *name = text_copy(function, length);
    return strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
}

static const char *plain_name(const char *function)
{
    const char *name = qualified_name(function);
    return strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
}

static bool is_stub(struct call call)
{
    return strstr(call.function, "__device_stub") || strstr(call.line, ".cudafe1.stub.c:");
}

/*
 * The runtime, which may be linked in; nvcc's stubs; and what <<<>>> and cudaLaunchKernelEx become
 * on the CPU model. Only the outermost such frame matters, so their inner functions need no name.
 */
static bool is_runtime(struct call call)
{
    const char *name = qualified_name(call.function);
    name += begins(name, "__wrap_") ? strlen("__wrap_") : 0; /* of the linker's --wrap */
    return begins_with_any(name, STRINGS("__cuda", "libcudart", "model_chevrons::",
                                         "model_launch_self", "model_launch_named")) ||
           (begins(name, "cuda") && isupper((unsigned char)name[4])) || is_stub(call) ||
           same(name, "model_chevrons");
}

/* Code from the headers of the system, CUDA or PyTorch, which is compiled into the user's own. */
static bool is_from_header(struct call call)
{
    static const char *const folders[] = {"/usr/include/*",
                                          "*/include/c++/*",
                                          "*/targets/*-linux/include/*",
                                          "*/bin/../include/*",
                                          "/usr/local/cuda*/include/*",
                                          "*/include/cuda_runtime.h:*",
                                          "*/include/thrust/*",
                                          "*/include/cub/*",
                                          "*-packages/nvidia/*",
                                          "*/torch/include/*"};
    for (size_t i = 0; i < LENGTH(folders); i++)
        if (fnmatch(folders[i], call.line, 0) == 0)
            return true;
    return begins_with_any(qualified_name(call.function), /* the last is the CPU model's */
                           STRINGS("std::", "thrust::", "cub::", "__tsan_"));
}

/* What runs a step of the kit's own bugs and exercises. As a caller, it tells a learner nothing. */
static bool is_harness(struct call call)
{
    return strstr(call.line, "common/harness/") || strstr(call.line, "common/graphs.c:") ||
           strstr(call.line, "tools/attempt/");
}

/* nvcc gives each kernel a host function of its name, which only calls the stub. */
static bool is_kernel(struct call call, const char *stub)
{
    const char *name = plain_name(call.function);
    return call.misnamed || strstr(stub, text_of("%zu%s", strlen(name), name));
}

/* An optimiser may split a function in two, and the first part then seems to call the second. */
static bool is_same_call(struct call inner, struct call outer)
{
    const bool has_own_name = !inner.misnamed && !same(inner.function, "??") &&
                              !begins(inner.function, "operator()"); /* any lambda */
    return same(inner.text, outer.text) || (has_own_name && same(inner.function, outer.function));
}

/* The frame at that offset in that object, which is added if it is new. */
static struct frame *find_frame(struct objects *objects, struct address address)
{
    size_t o = 0, f = 0;
    while (o < objects->count && !same(objects->items[o].path, address.path))
        o++;
    if (o == objects->count)
        APPEND(*objects, (struct object){.path = address.path});
    struct object *object = &objects->items[o];
    while (f < object->frames.count && !same(object->frames.items[f].offset, address.offset))
        f++;
    if (f == object->frames.count)
        APPEND(object->frames, (struct frame){.offset = address.offset});
    return &object->frames.items[f];
}

/* addr2line answers each address with that address, and then two lines for each call. */
static void look_up(const char *path, struct frame *frames, size_t count)
{
    struct child child = {.command = split("addr2line -afiC -e", ' ')};
    APPEND(child.command, path);
    for (size_t i = 0; i < count; i++)
        APPEND(child.command, frames[i].offset);
    children_run(&child, 1, 1);
    const struct strings lines = split(child.out, '\n');
    size_t answered = 0;
    for (size_t i = 0; i + 1 < lines.count; i++) {
        if (begins(lines.items[i], "0x")) {
            answered++;
        } else if (answered >= 1 && answered <= count) {
            const char *line = lines.items[++i], *remark = strstr(line, " (discriminator");
            APPEND(
                frames[answered - 1].calls,
                ((struct call){lines.items[i - 1],
                               .line = remark ? text_copy(line, (size_t)(remark - line)) : line}));
        }
    }
}

static const char *described(struct call call, const char *path, const char *offset)
{
    const char *colon = strrchr(call.line, ':');
    const long line = colon && !begins(call.line, "??") ? strtol(colon + 1, NULL, 10) : 0;
    /* With DWARF 5, addr2line can give the right line in the name of nvcc's temporary file. */
    if (line > 0 && !strstr(call.line, ".cudafe1.cpp:"))
        return call.line;
    const char *address =
        line > 0 ? text_of("line %ld", line) : text_of("%s+%s", base_name(path), offset);
    const int length = (int)strcspn(call.function, "(");
    return length && !same(call.function, "??")
               ? text_of("%.*s (%s)", length < 200 ? length : 200, call.function, address)
               : address;
}

static void classify(const char *path, struct frame *frame)
{
    if (!frame->calls.count)
        APPEND(frame->calls, ((struct call){.function = "??", .line = "??"}));
    struct call *innermost = frame->calls.items, *outermost = innermost + frame->calls.count - 1;
    innermost->misnamed = innermost != outermost &&
                          same(plain_name(innermost->function), plain_name(outermost->function));
    for (struct call *call = innermost; call <= outermost; call++) {
        call->text = described(*call, path, frame->offset);
        if (is_cuda_library(path) || is_runtime(*call))
            call->origin = OF_CUDA;
        else if (is_system_library(path) || same(call->function, "_start"))
            call->origin = OF_SYSTEM;
        else if (is_framework_library(path) || is_from_header(*call))
            call->origin = OF_LIBRARY;
    }
}

static void look_up_all(struct objects objects)
{
    for (struct object *object = objects.items; object < objects.items + objects.count; object++) {
        const bool is_users = !is_cuda_library(object->path) && !is_system_library(object->path) &&
                              !is_framework_library(object->path);
        const size_t count = object->frames.count;
        for (size_t first = 0; is_users && first < count; first += MAX_FRAMES_A_CALL)
            look_up(object->path, object->frames.items + first,
                    count - first < MAX_FRAMES_A_CALL ? count - first : MAX_FRAMES_A_CALL);
        for (size_t i = 0; i < count; i++)
            classify(object->path, &object->frames.items[i]);
    }
}

/*
 * The user's calls outside the outermost frame that is CUDA's, innermost first. If there are none,
 * a library's call stands for them.
 */
static struct strings calls_in(struct objects *objects, struct native_stack stack)
{
    struct strings calls = {0};
    const char *in_library = NULL, *stub = "";
    struct call inner = {.function = "", .line = "", .text = ""};
    for (size_t i = 0; i < stack.count; i++) {
        const struct frame *frame = find_frame(objects, stack.items[i]);
        for (size_t c = 0; c < frame->calls.count; c++) {
            const struct call call = frame->calls.items[c];
            if (call.origin == OF_CUDA || (is_stub(inner) && is_kernel(call, stub))) {
                calls = (struct strings){0};
                in_library = NULL;
            } else if (call.origin == OF_USER && calls.count <= MAX_CALLERS &&
                       !(calls.count && (is_harness(call) || is_same_call(inner, call)))) {
                APPEND(calls, call.text);
            } else if (call.origin == OF_LIBRARY && !in_library) {
                in_library = call.text;
            }
            inner = call;
            stub = strstr(call.function, "__device_stub__Z") ? call.function : stub;
        }
    }
    if (!calls.count)
        APPEND(calls, in_library ? in_library : "an unknown location");
    return calls;
}

/* Where the frames start in a whole line that defines a stack, or NULL. */
static char *stack_in(char *line)
{
    if (!begins(line, "text ") || !strchr(line, '\n'))
        return NULL;
    char *text = line + strlen("text ") + strspn(line + strlen("text "), "0123456789");
    return begins(text, " " STACK_PREFIX) ? text + strlen(" " STACK_PREFIX) : NULL;
}

static const char *unescaped(const char *frame)
{
    char *plain = allocate(strlen(frame) + 1, 1);
    for (char *end = plain; *frame; end++) {
        const bool escaped =
            *frame == '%' && digit_value(frame[1]) >= 0 && digit_value(frame[2]) >= 0;
        *end = (char)(escaped ? 16 * digit_value(frame[1]) + digit_value(frame[2]) : *frame);
        frame += escaped ? 3 : 1;
    }
    return plain;
}

static struct native_stack frames_of(const char *text)
{
    const struct strings frames = split(text_copy(text, strcspn(text, "\n")), '|');
    struct native_stack stack = {0};
    const char *path = "";
    for (size_t i = 0; i < frames.count; i++) {
        const char *frame = frames.items[i];
        const size_t digits = strspn(frame, "0123456789abcdef");
        path = frame[digits] == '@' ? unescaped(frame + digits + 1) : path;
        if (digits && *path)
            APPEND(stack, ((struct address){path, text_of("0x%.*s", (int)digits, frame)}));
    }
    return stack;
}

/* `line` is the one that defines the stack. */
static void write_calls(FILE *out, const char *line, struct strings calls)
{
    const char *number = line + strlen("text ");
    for (size_t i = 0; i < calls.count; i++)
        fprintf(out, "%s %.*s %s\n", i ? "from" : "text", (int)strcspn(number, " "), number,
                printable(calls.items[i]));
}

void resolve_locations(const char *part_path)
{
    const char *named_path = text_of("%s.named", part_path);
    FILE *in = fopen(part_path, "r"), *out = fopen(named_path, "w");
    if (!in || !out)
        die("cannot rewrite %s: %s", part_path, strerror(errno));
    struct objects objects = {0};
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, in) > 0) {
        const struct native_stack stack =
            stack_in(line) ? frames_of(stack_in(line)) : (struct native_stack){0};
        for (size_t i = 0; i < stack.count; i++)
            find_frame(&objects, stack.items[i]);
    }
    look_up_all(objects);
    if (fseek(in, 0, SEEK_SET) != 0)
        die("cannot read %s: %s", part_path, strerror(errno));
    for (ssize_t length; (length = getline(&line, &capacity, in)) > 0;) {
        const char *stack = stack_in(line);
        if (stack)
            write_calls(out, line, calls_in(&objects, frames_of(stack)));
        else
            fwrite(line, 1, (size_t)length, out);
    }
    free(line);
    if (ferror(in) | fclose(in) | ferror(out) | fclose(out) || rename(named_path, part_path) != 0)
        die("cannot rewrite %s: %s", part_path, strerror(errno));
}
