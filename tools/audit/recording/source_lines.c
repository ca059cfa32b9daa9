#include "source_lines.h"

#include "lines.h"
#include "recording.h"
#include "system/child.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FRAMES_A_CALL = 500 };

/* A function, and the line in it. Inlining gives one frame several, the innermost first. */
struct call {
    const char *function, *line;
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

/* NVIDIA's libraries and the collector, whose frames are passed over without asking. */
static bool is_cuda_library(const char *path)
{
    static const char *const prefixes[] = {
        "libcuda.",    "libcudart", "libcublas", "libcudnn",     "libcufft",
        "libcufile",   "libcupti",  "libcurand", "libcusolver",  "libcusparse",
        "libcutensor", "libnv",     "libnccl",   "libsanitizer", "libwrongrows"};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (begins(base_name(path), prefixes[i]))
            return true;
    return false;
}

/*
 * The runtime, which may be linked in; nvcc's stubs; and what <<<>>> and cudaLaunchKernelEx become
 * on the CPU model. Only the outermost such frame matters, so their inner functions need no name.
 */
static bool is_runtime(struct call call)
{
    static const char *const prefixes[] = {
        "__cuda", "libcudart", "model_chevrons::", "model_launch_self", "model_launch_named"};
    const char *name = text_copy(call.function, strcspn(call.function, "<("));
    name = strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
    name += begins(name, "__wrap_") ? strlen("__wrap_") : 0; /* of the linker's --wrap */
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (begins(name, prefixes[i]))
            return true;
    return (begins(name, "cuda") && isupper((unsigned char)name[4])) ||
           strstr(name, "__device_stub") || same(name, "model_chevrons");
}

/* What a stack starts with if the program touched memory through memcpy() or the like. */
static bool is_standard_library(const char *path, struct call call)
{
    static const char *const prefixes[] = {"libc.", "libc-", "libstdc++", "libasan"};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (begins(base_name(path), prefixes[i]))
            return true;
    return begins(call.line, "/usr/include/") || begins(call.function, "__tsan_"); /* the model's */
}

/* nvcc gives each kernel a host function of its name, which only calls the stub. */
static bool is_kernel_of(struct call call, struct call stub)
{
    const char *name = text_copy(call.function, strcspn(call.function, "<("));
    for (const char *at = name; *at; at++)
        if (*at == ' ' || *at == ':')
            name = at + 1;
    return *name && strstr(stub.function, "__device_stub") && strstr(stub.function, name);
}

/* The frame "OFFSET@OBJECT", which is added if it is new. */
static struct frame *find_frame(struct objects *objects, const char *frame, const char **path)
{
    const size_t length = strspn(frame, "0123456789abcdef");
    *path = frame + length + (frame[length] != '\0');
    size_t o = 0, f = 0;
    while (o < objects->count && !same(objects->items[o].path, *path))
        o++;
    if (o == objects->count)
        APPEND(*objects, (struct object){.path = *path});
    struct object *object = &objects->items[o];
    const char *offset = text_of("0x%.*s", (int)length, frame);
    while (f < object->frames.count && !same(object->frames.items[f].offset, offset))
        f++;
    if (f == object->frames.count)
        APPEND(object->frames, (struct frame){.offset = offset});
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
            APPEND(frames[answered - 1].calls,
                   ((struct call){lines.items[i - 1],
                                  remark ? text_copy(line, (size_t)(remark - line)) : line}));
        }
    }
}

static void look_up_all(struct objects objects)
{
    for (struct object *object = objects.items; object < objects.items + objects.count; object++) {
        const size_t count = is_cuda_library(object->path) ? 0 : object->frames.count;
        for (size_t first = 0; first < count; first += MAX_FRAMES_A_CALL)
            look_up(object->path, object->frames.items + first,
                    count - first < MAX_FRAMES_A_CALL ? count - first : MAX_FRAMES_A_CALL);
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

/* The caller of the outermost frame that is CUDA's. */
static const char *location_of(struct objects *objects, struct strings stack)
{
    const char *location = NULL;
    struct call inner = {"", ""};
    bool at_start = true;
    for (size_t i = 0; i < stack.count; i++) {
        const char *path;
        const struct frame *frame = find_frame(objects, stack.items[i], &path);
        for (size_t c = 0; c < (frame->calls.count ? frame->calls.count : 1); c++) {
            const struct call call =
                frame->calls.count ? frame->calls.items[c] : (struct call){"??", "??"};
            at_start = at_start && is_standard_library(path, call);
            if (at_start || is_cuda_library(path) || is_runtime(call) || is_kernel_of(call, inner))
                location = NULL;
            else if (!location)
                location = described(call, path, frame->offset);
            inner = call;
        }
    }
    return location ? location : "an unknown location";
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

static struct strings frames_of(const char *stack)
{
    const struct strings frames = split(text_copy(stack, strcspn(stack, "\n")), '|');
    for (size_t i = 0; i < frames.count; i++)
        if (strchr(frames.items[i], '%'))
            frames.items[i] = unescaped(frames.items[i]);
    return frames;
}

void resolve_locations(const char *part_path)
{
    const char *named_path = text_of("%s.named", part_path), *path;
    FILE *in = fopen(part_path, "r"), *out = fopen(named_path, "w");
    if (!in || !out)
        die("cannot rewrite %s: %s", part_path, strerror(errno));
    struct objects objects = {0};
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, in) > 0) {
        const struct strings stack =
            stack_in(line) ? frames_of(stack_in(line)) : (struct strings){0};
        for (size_t i = 0; i < stack.count; i++)
            find_frame(&objects, stack.items[i], &path);
    }
    look_up_all(objects);
    if (fseek(in, 0, SEEK_SET) != 0)
        die("cannot read %s: %s", part_path, strerror(errno));
    for (ssize_t length; (length = getline(&line, &capacity, in)) > 0;) {
        const char *stack = stack_in(line);
        if (stack)
            fprintf(out, "%.*s%s\n", (int)(stack - line - strlen(STACK_PREFIX)), line,
                    printable(location_of(&objects, frames_of(stack))));
        else
            fwrite(line, 1, (size_t)length, out);
    }
    free(line);
    if (ferror(in) | fclose(in) | ferror(out) | fclose(out) || rename(named_path, part_path) != 0)
        die("cannot rewrite %s: %s", part_path, strerror(errno));
}
