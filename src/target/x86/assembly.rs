//! Which registers an X86 instruction writes and reads, told from its mnemonic, in AT&T's syntax and in Intel's.

use super::X86;
use crate::target::cpu::is_among;
use crate::target::{Assembly, OperandRoles, Unnamed};

const WITHOUT_RESULT: &str = "cmp test bt push* call* j* ret* nop* mul div idiv ucomis* comis* vucomis* vcomis* ptest \
                              vptest vtestp* kortest* ktest* prefetch* pcmpistr* pcmpestr* vpcmpistr* vpcmpestr* out \
                              wrfsbase wrgsbase fld* fcom* fucom* maskmov*";
/// Of the instructions from before AVX, those that do not read their result.
const OVERWRITING: &str = "mov* lea pop set* cvt* pmovsx* pmovzx* pmovmskb pshufd pshuflw pshufhw pshufw pextr* extractps \
                           sqrtp* rsqrtps rcpps roundp* pabs* lddqu popcnt lzcnt tzcnt bsf bsr andn bextr blsi blsr blsmsk \
                           bzhi pdep pext rorx sarx shlx shrx rdrand rdseed rdfsbase rdgsbase phminposuw aesimc \
                           aeskeygenassist k*";
/// Of those, the ones that keep a part of their result.
const MERGING: &str = "movhp* movlp* movhlps movlhps cvtsi2s* cvtss2sd cvtsd2ss";
/// Of AVX's, those that read their result.
const ACCUMULATING: &str = "vfmadd* vfmsub* vfnm* vpternlog* vpermi2* vpermt2* vpdp* vpmadd52* vdpbf16ps vfixupimm* \
                            vpshldv* vpshrdv* vgather* vpgather*";
const WRITING_FLAGS: &str = "add sub adc sbb and or xor neg inc dec cmp test shl shr sar sal rol ror rcl rcr shld shrd \
                             mul imul div idiv bt btc btr bts bsf bsr popcnt lzcnt tzcnt andn bextr blsi blsr blsmsk bzhi \
                             xadd cmpxchg* adcx adox ucomis* comis* vucomis* vcomis* ptest vptest vtestp* kortest* ktest* \
                             fcomi* fucomi* fcompi fucompi sahf popf* stc clc cmc rdrand rdseed pcmpistr* pcmpestr* ccmp* \
                             ctest*";
const READING_FLAGS: &str = "adc sbb rcl rcr set* cmov* fcmov* lahf pushf* cmc adcx adox ccmp* ctest*";

/// AT&T's syntax adds a letter for the width: `addl`.
fn is_any(mnemonic: &str, list: &str) -> bool {
    is_among(mnemonic, list) || mnemonic.strip_suffix(['b', 'w', 'l', 'q']).is_some_and(|stem| is_among(stem, list))
}

fn is_byte_wide(mnemonic: &str, operands: &[&str]) -> bool {
    let names_byte = |operand: &&str| operand.trim().ends_with(['l', 'h', 'b']) || operand.contains("byte ptr");
    mnemonic.ends_with('b') || operands.iter().any(names_byte)
}

fn accumulates(mnemonic: &str, operands: &[&str]) -> bool {
    let merges_under_mask = operands.iter().any(|own| own.contains("k") && own.contains('{') && !own.contains("{z}"));
    if mnemonic.starts_with('v') {
        return is_among(mnemonic, ACCUMULATING) || merges_under_mask && !is_among(mnemonic, "vcmp* vpcmp* vptest*");
    }
    // movss %xmm1, %xmm0 keeps the rest of %xmm0.
    let merges_registers = is_among(mnemonic, "movss movsd") && operands.iter().all(|own| own.contains("xmm"));
    // imull $3, %edi, %eax, and APX's addl %esi, %edi, %eax
    let has_own_result = operands.len() == 3 && is_any(mnemonic, "imul add sub and or xor shl shr sar cmov*");
    is_any(mnemonic, MERGING) || merges_registers || !is_any(mnemonic, OVERWRITING) && !has_own_result
}

impl Assembly for X86 {
    fn comment_starts(&self) -> &'static [&'static str] {
        &["#"]
    }

    /// Those around a mask register serve the same end: it is only read.
    fn address_brackets(&self) -> &'static [char] {
        &['(', '[', '{']
    }

    fn roles(&self, mnemonic: &str, operands: &[&str]) -> Option<OperandRoles> {
        let is_widening_multiply = is_any(mnemonic, "imul") && operands.len() == 1;
        let count = if is_any(mnemonic, WITHOUT_RESULT) || is_widening_multiply {
            0
        } else if is_any(mnemonic, "xchg xadd mulx") {
            2
        } else {
            1
        };
        let mut roles = OperandRoles::first(count, accumulates(mnemonic, operands) && !is_any(mnemonic, "mulx"));
        if operands.iter().any(|operand| operand.contains('%')) {
            roles.results = operands.len().saturating_sub(count)..operands.len();
        }
        Some(roles)
    }

    fn unnamed(&self, mnemonic: &str, operands: &[&str]) -> Unnamed {
        let is = |list| is_any(mnemonic, list);
        let is_byte_wide = is_byte_wide(mnemonic, operands);
        match operands.len() {
            1 if is("mul imul") && is_byte_wide => Unnamed::new("ax eflags", "al"),
            1 if is("mul imul") => Unnamed::new("rax rdx eflags", "rax"),
            _ if is("div idiv") && is_byte_wide => Unnamed::new("ax eflags", "ax"),
            _ if is("div idiv") => Unnamed::new("rax rdx eflags", "rax rdx"),
            _ if is("cltd cqto cwtd cdq cqo cwd") => Unnamed::new("rdx", "rax"),
            _ if is("cltq cwtl cbtw cdqe cwde cbw") => Unnamed::new("rax", "rax"),
            _ if is("cmpxchg") => Unnamed::new("rax eflags", "rax"),
            _ if is("cmpxchg8b cmpxchg16b") => Unnamed::new("rax rdx eflags", "rax rdx rbx rcx"),
            _ if is("mulx") => Unnamed::new("", "rdx"),
            _ if is("push pop call ret") => Unnamed::new("rsp", "rsp"),
            _ if is("leave") => Unnamed::new("rsp rbp", "rbp"),
            _ => {
                let reads = is(READING_FLAGS) || mnemonic.starts_with('j') && !is("jmp jrcxz jecxz");
                Unnamed::new(if is(WRITING_FLAGS) { "eflags" } else { "" }, if reads { "eflags" } else { "" })
            }
        }
    }
}
