#include "symbols/disassemble.h"

#include <capstone.h>
#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "symbols/x86_length.h"

#define ARM64_LENGTH 4

struct decoder {
    csh handle;
    cs_insn *decoded;
};

static char *bytes_as_text(const u8 *bytes, size_t size)
{
    char text[sizeof(".byte  ") + X86_MAX_LENGTH * sizeof("0x00,")];
    size_t length = snprintf(text, sizeof(text), ".byte  ");

    for (size_t i = 0; i < size; i++)
        length +=
            snprintf(text + length, sizeof(text) - length, "%c0x%02x", i ? ',' : ' ', bytes[i]);
    return xstrdup(text);
}

static char *decoded_as_text(const cs_insn *decoded, const struct instruction *instruction)
{
    const char *operands = decoded->op_str, *last = strrchr(operands, ' ');

    if (instruction__has_target(instruction))
        return xasprintf("%-7s %.*s0x%" PRIx64, decoded->mnemonic,
                         last ? (int)(last + 1 - operands) : 0, operands, instruction->target);
    return *operands ? xasprintf("%-7s %s", decoded->mnemonic, operands)
                     : xstrdup(decoded->mnemonic);
}

static bool decode(struct decoder *decoder, const u8 *bytes, size_t size, u64 address)
{
    return cs_disasm_iter(decoder->handle, &bytes, &size, &address, decoder->decoded);
}

static enum instruction_kind x86_kind(const struct decoder *decoder)
{
    const cs_insn *decoded = decoder->decoded;

    switch (decoded->id) {
    case X86_INS_JMP:
    case X86_INS_LJMP:
        return INSTRUCTION_JUMP;
    case X86_INS_CALL:
    case X86_INS_LCALL:
        return INSTRUCTION_CALL;
    case X86_INS_LOOP:
    case X86_INS_LOOPE:
    case X86_INS_LOOPNE:
    case X86_INS_XBEGIN:
        return INSTRUCTION_CONDITIONAL_JUMP;
    case X86_INS_UD2:
    case X86_INS_INT3:
    case X86_INS_HLT:
        return INSTRUCTION_TRAP;
    default:
        break;
    }
    if (cs_insn_group(decoder->handle, decoded, CS_GRP_RET))
        return INSTRUCTION_RETURN;
    return cs_insn_group(decoder->handle, decoded, CS_GRP_JUMP) ? INSTRUCTION_CONDITIONAL_JUMP
                                                                : INSTRUCTION_PLAIN;
}

static void x86_read_operands(const cs_x86 *detail, struct instruction *instruction)
{
    for (size_t i = 0; i < detail->op_count; i++)
        if (detail->operands[i].type == X86_OP_MEM && detail->operands[i].mem.base == X86_REG_RIP)
            instruction->reference =
                instruction->address + instruction->size + detail->operands[i].mem.disp;
    if (!instruction__has_target(instruction))
        return;
    if (detail->op_count == 1 && detail->operands[0].type == X86_OP_IMM)
        instruction->target = detail->operands[0].imm;
    else
        instruction->indirect = true;
}

/* Capstone 4 takes the index of some AVX-512 operands for a vector register. */
static bool x86_has_false_index(const cs_insn *decoded)
{
    const cs_x86 *detail = &decoded->detail->x86;

    for (size_t i = 0; i < detail->op_count; i++)
        if (detail->operands[i].type == X86_OP_MEM &&
            detail->operands[i].mem.index >= X86_REG_XMM0 &&
            detail->operands[i].mem.index <= X86_REG_ZMM31)
            return !strstr(decoded->mnemonic, "gather") && !strstr(decoded->mnemonic, "scatter");
    return false;
}

static void x86_decode(struct decoder *decoder, const u8 *bytes, size_t size,
                       struct instruction *instruction)
{
    size_t length = x86__extension_length(bytes, size);

    /* Capstone takes some encodings that it does not know for others, of a different length. */
    if (decode(decoder, bytes, size, instruction->address) &&
        (!length || (length == decoder->decoded->size && !x86_has_false_index(decoder->decoded)))) {
        instruction->size = decoder->decoded->size;
        instruction->kind = x86_kind(decoder);
        x86_read_operands(&decoder->decoded->detail->x86, instruction);
        instruction->text = decoded_as_text(decoder->decoded, instruction);
        return;
    }
    instruction->size = length ? length : 1;
    instruction->kind = length ? INSTRUCTION_PLAIN : INSTRUCTION_INVALID;
    instruction->text = bytes_as_text(bytes, instruction->size);
}

/* Read from the bits, which also covers the forms with pointer authentication. */
static const struct arm64_form {
    u32 mask, value;
    enum instruction_kind kind;
    u8 offset_shift, offset_bits; /* the field that holds a direct target, in instructions */
} arm64_forms[] = {
    {0xfc000000, 0x14000000, INSTRUCTION_JUMP, 0, 26},             /* b */
    {0xfc000000, 0x94000000, INSTRUCTION_CALL, 0, 26},             /* bl */
    {0xff000000, 0x54000000, INSTRUCTION_CONDITIONAL_JUMP, 5, 19}, /* b.cond, bc.cond */
    {0x7e000000, 0x34000000, INSTRUCTION_CONDITIONAL_JUMP, 5, 19}, /* cbz, cbnz */
    {0x7e000000, 0x36000000, INSTRUCTION_CONDITIONAL_JUMP, 5, 14}, /* tbz, tbnz */
    {0xfefff000, 0xd61f0000, INSTRUCTION_JUMP, 0, 0},              /* br, braa */
    {0xfefff000, 0xd63f0000, INSTRUCTION_CALL, 0, 0},              /* blr, blraa */
    {0xfffff000, 0xd65f0000, INSTRUCTION_RETURN, 0, 0},            /* ret, retaa */
    {0xffe0001f, 0xd4200000, INSTRUCTION_TRAP, 0, 0},              /* brk */
    {0xffff0000, 0x00000000, INSTRUCTION_TRAP, 0, 0},              /* udf */
};

static void arm64_classify(u32 word, struct instruction *instruction)
{
    for (const struct arm64_form *form = arm64_forms; form < arm64_forms + ARRAY_SIZE(arm64_forms);
         form++) {
        if ((word & form->mask) != form->value)
            continue;
        instruction->kind = form->kind;
        if (form->offset_bits) {
            u64 sign = UINT64_C(1) << (form->offset_bits - 1);
            u64 field = word >> form->offset_shift & (2 * sign - 1);

            instruction->target = instruction->address + ((field ^ sign) - sign) * ARM64_LENGTH;
        } else {
            instruction->indirect = instruction__has_target(instruction);
        }
        return;
    }
}

static void arm64_decode(struct decoder *decoder, const u8 *bytes, size_t size,
                         struct instruction *instruction)
{
    size_t aligned = ARM64_LENGTH - instruction->address % ARM64_LENGTH;
    u32 word;

    instruction->size = min_u64(size, aligned);
    if (instruction->size < ARM64_LENGTH) {
        instruction->kind = INSTRUCTION_INVALID;
        instruction->text = bytes_as_text(bytes, instruction->size);
        return;
    }
    word = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (u32)bytes[3] << 24;
    arm64_classify(word, instruction);
    if (decode(decoder, bytes, ARM64_LENGTH, instruction->address))
        instruction->text = decoded_as_text(decoder->decoded, instruction);
    else if (instruction__has_target(instruction))
        instruction->text = xasprintf(".inst   0x%08x, to 0x%" PRIx64, word, instruction->target);
    else
        instruction->text = xasprintf(".inst   0x%08x", word);
}

static int decoder__open(struct decoder *decoder, const struct machine_code *code,
                         struct error *error)
{
    bool x86 = code->machine == EM_X86_64;
    cs_err failure;

    if (!x86 && code->machine != EM_AARCH64)
        return error__set(error, ENOTSUP,
                          "only x86-64 and arm64 code can be disassembled, not ELF machine %u",
                          code->machine);
    failure = x86 ? cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->handle)
                  : cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &decoder->handle);
    if (failure)
        return error__set(error, ENOTSUP, "cannot start capstone: %s", cs_strerror(failure));
    if (x86) {
        cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
        cs_option(decoder->handle, CS_OPT_SYNTAX,
                  code->intel_syntax ? CS_OPT_SYNTAX_INTEL : CS_OPT_SYNTAX_ATT);
    }
    decoder->decoded = cs_malloc(decoder->handle);
    if (!decoder->decoded)
        out_of_memory();
    return 0;
}

/* The bytes from `offset` to the next known start. `*cursor` only moves forward through them. */
static size_t room_at(const struct machine_code *code, size_t offset, size_t *cursor)
{
    u64 address = code->address + offset;

    for (; code->starts && *cursor < code->starts->count; ++*cursor)
        if (code->starts->items[*cursor] > address)
            return min_u64(code->starts->items[*cursor] - address, code->size - offset);
    return code->size - offset;
}

int disassemble(const struct machine_code *code, instruction_vec *instructions, struct error *error)
{
    struct decoder decoder;
    size_t cursor = 0;
    int result = decoder__open(&decoder, code, error);

    if (result)
        return result;
    for (size_t offset = 0; offset < code->size; offset += vec_last(instructions)->size) {
        struct instruction instruction = {.address = code->address + offset};
        size_t room = room_at(code, offset, &cursor);

        if (code->machine == EM_X86_64)
            x86_decode(&decoder, code->bytes + offset, room, &instruction);
        else
            arm64_decode(&decoder, code->bytes + offset, room, &instruction);
        vec_push(instructions, instruction);
    }
    cs_free(decoder.decoded, 1);
    cs_close(&decoder.handle);
    return 0;
}

void instructions__free(instruction_vec *instructions)
{
    vec_for_each (instruction, instructions)
        free(instruction->text);
    vec_free(instructions);
}
