#include "symbols/unwind_rule.h"

#include <dwarf.h>

#include "util/types.h"

/* DWARF's register numbers. */
struct registers {
    u64 sp, fp;
};

/* Where a caller's register is. */
struct saved {
    enum {
        SAME,
        UNDEFINED,
        AT_CFA,
        AT_FP,
        ELSEWHERE
    } place;
    s32 offset;
};

static bool fits(Dwarf_Word number)
{
    return (s64)number == (s32)number;
}

/* Reads an operation that pushes a register plus an offset. */
static bool is_based(const Dwarf_Op *op, u64 *base, s32 *offset)
{
    Dwarf_Word number = op->atom == DW_OP_bregx ? op->number2 : op->number;

    *base = op->atom == DW_OP_bregx ? op->number : (u64)op->atom - DW_OP_breg0;
    *offset = (s32)number;
    return (op->atom == DW_OP_bregx || *base < 32) && fits(number);
}

/* sp + 8 + ((pc & 15) >= N) << 3, which linkers write for a table of lazy stubs. */
static bool is_plt_expression(const Dwarf_Op *ops, size_t count)
{
    return count == 9 && ops[1].atom == DW_OP_breg16 && ops[2].atom == DW_OP_lit15 &&
           ops[3].atom == DW_OP_and && ops[4].atom >= DW_OP_lit0 && ops[4].atom <= DW_OP_lit16 &&
           ops[5].atom == DW_OP_ge && ops[6].atom == DW_OP_lit3 && ops[7].atom == DW_OP_shl &&
           ops[8].atom == DW_OP_plus;
}

static bool read_cfa(Dwarf_Frame *frame, struct registers registers, union unwind_rule *rule)
{
    Dwarf_Op *ops;
    size_t count;
    u64 base;

    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count ||
        !is_based(ops, &base, &rule->cfa_offset) || (base != registers.sp && base != registers.fp))
        return false;
    rule->flags = base == registers.fp ? UNWIND_BASE_FP : 0;
    if (count == 1) {
        rule->kind = UNWIND_OFFSET;
    } else if (is_plt_expression(ops, count)) {
        rule->kind = UNWIND_PLT;
        rule->extra = ops[4].atom - DW_OP_lit0;
    } else if (ops[1].atom == DW_OP_deref &&
               (count == 2 ||
                (count == 3 && ops[2].atom == DW_OP_plus_uconst && ops[2].number <= INT16_MAX))) {
        rule->kind = UNWIND_INDIRECT;
        rule->extra = count == 3 ? ops[2].number : 0;
    } else {
        return false;
    }
    return true;
}

static struct saved find_saved(Dwarf_Frame *frame, int number, struct registers registers)
{
    Dwarf_Op storage[3], *ops;
    struct saved saved = {ELSEWHERE, 0};
    size_t count;
    u64 base;

    if (dwarf_frame_register(frame, number, storage, &ops, &count) != 0)
        return saved;
    if (!count)
        return (struct saved){ops ? UNDEFINED : SAME, 0};
    /* libdw begins every expression by pushing the CFA. */
    if (ops[0].atom != DW_OP_call_frame_cfa || count > 2)
        return saved;
    if (count == 1)
        return (struct saved){AT_CFA, 0};
    if (ops[1].atom == DW_OP_plus_uconst && fits(ops[1].number))
        return (struct saved){AT_CFA, (s32)ops[1].number};
    if (is_based(&ops[1], &base, &saved.offset) && base == registers.fp)
        saved.place = AT_FP;
    return saved;
}

union unwind_rule unwind_rule__from_frame(Dwarf_Frame *frame, int machine)
{
    static const u8 fp_flags[] = {
        [AT_CFA] = UNWIND_FP_SAVED, [AT_FP] = UNWIND_FP_AT_FP, [ELSEWHERE] = UNWIND_FP_LOST};
    struct registers registers =
        machine == EM_X86_64 ? (struct registers){7, 6} : (struct registers){31, 29};
    union unwind_rule rule = {.words = {0, 0}}, give_up = {.kind = UNWIND_GIVE_UP};
    bool is_signal = false;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    struct saved fp, ra;

    if (is_signal)
        return (union unwind_rule){.kind = UNWIND_SIGNAL};
    if (return_register < 0)
        return give_up;
    ra = find_saved(frame, return_register, registers);
    if (ra.place == UNDEFINED)
        return (union unwind_rule){.kind = UNWIND_OUTERMOST};
    if (!read_cfa(frame, registers, &rule))
        return give_up;
    if (ra.place == AT_CFA)
        rule.ra_offset = ra.offset;
    else if (ra.place == SAME && machine == EM_AARCH64 && return_register == 30)
        rule.flags |= UNWIND_RA_IN_LR;
    else
        return give_up;
    fp = find_saved(frame, (int)registers.fp, registers);
    rule.flags |= fp_flags[fp.place];
    rule.fp_offset = fp.place == ELSEWHERE ? 0 : fp.offset;
    return rule;
}

union unwind_rule unwind_rule__at_entry(int machine)
{
    if (machine == EM_X86_64)
        return (union unwind_rule){.kind = UNWIND_OFFSET, .cfa_offset = 8, .ra_offset = -8};
    return (union unwind_rule){.kind = UNWIND_OFFSET, .flags = UNWIND_RA_IN_LR};
}
