/*
 * Follows a function's machine code to its return. Without optimisation, even an empty function
 * makes a frame and stores its argument there, and an empty lambda calls its own body.
 */
#include "empty_function.h"

#include <stdint.h>
#include <string.h>

enum { MOST_INSTRUCTIONS = 64, RETURN = 0xc3, CALL = 0xe8, CALL_BYTES = 5 };

/* These change only registers and the function's own frame. No opcode has a zero byte. */
static const struct {
    const char *opcode;
    size_t operand_bytes;
} harmless[] = {
    {"\xf3\x0f\x1e\xfa", 0}, /* endbr64 */
    {"\x90", 0},             /* nop */
    {"\x55", 0},             /* push rbp */
    {"\x5d", 0},             /* pop rbp */
    {"\xc9", 0},             /* leave */
    {"\x48\x89\xe5", 0},     /* mov rbp, rsp */
    {"\x48\x83\xec", 1},     /* sub rsp, n */
    {"\x48\x83\xc4", 1},     /* add rsp, n */
    {"\x48\x89\x7d", 1},     /* mov [rbp + n], rdi */
    {"\x48\x89\x75", 1},     /* mov [rbp + n], rsi */
    {"\x48\x8b\x45", 1},     /* mov rax, [rbp + n] */
    {"\x48\x89\xc6", 0},     /* mov rsi, rax */
    {"\xbf", 4},             /* mov edi, n */
};

/* 0 for any other instruction. It reads no byte past the instruction's end. */
static size_t harmless_length(const unsigned char *code)
{
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++) {
        const unsigned char *opcode = (const unsigned char *)harmless[i].opcode;
        size_t same = 0;
        while (opcode[same] && opcode[same] == code[same])
            same++;
        if (!opcode[same])
            return same + harmless[i].operand_bytes;
    }
    return 0;
}

static bool only_returns(const unsigned char *code, int *instructions_left)
{
    while (--*instructions_left > 0 && *code != RETURN) {
        size_t length = harmless_length(code);
        if (*code == CALL) {
            int32_t distance;
            memcpy(&distance, code + 1, sizeof distance);
            length = only_returns(code + CALL_BYTES + distance, instructions_left) ? CALL_BYTES : 0;
        }
        if (!length)
            return false;
        code += length;
    }
    return *instructions_left > 0;
}

bool audit_does_nothing(void (*function)(void *))
{
#ifdef __x86_64__
    const bool knows_the_code = true;
#else
    const bool knows_the_code = false;
#endif
    int instructions_left = MOST_INSTRUCTIONS;
    const unsigned char *code;
    memcpy((void *)&code, (const void *)&function, sizeof code);
    return knows_the_code && code && only_returns(code, &instructions_left);
}
