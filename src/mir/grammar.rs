//! The grammar of one line of a function, in the syntax of `.mir` files and in that of dumps.
//!
//! Operands that no analysis reads (symbols, metadata, predicates) are skipped as balanced text, so that new kinds
//! of operand and other targets need no change here.

use chumsky::prelude::*;

use super::instr::{Flags, Instr, Operand, OperandKind, RegOperand, Span};
use super::line::Syntax;
use crate::target::{Clobbers, LaneMask, LaneRange, Reg, RegClass, RegRange};
use crate::text::limits::MAX_NESTING;

trait Rule<'a, O>: Parser<'a, &'a str, O> + Clone {}
impl<'a, O, P: Parser<'a, &'a str, O> + Clone> Rule<'a, O> for P {}

/// Parses a line that has no indentation. A line that is not understood is an instruction without an opcode.
pub(super) fn parse(text: &str) -> Syntax {
    let parsed = if text.starts_with("bb.") {
        header().parse(text).into_output()
    } else if text.starts_with("successors:") {
        successors().parse(text).into_output()
    } else if text.starts_with("liveins:") {
        live_ins().parse(text).into_output()
    } else if text.starts_with('}') {
        Some(Syntax::BundleEnd)
    } else if text.starts_with([';', '#']) {
        Some(Syntax::Comment)
    } else {
        let parts = instruction().parse(text).into_output();
        parts.map(|(opcode, operands, memory)| Syntax::Instr(Instr::new(text, opcode, operands, memory)))
    };
    parsed.unwrap_or_else(|| Syntax::Instr(Instr::unparsed(text)))
}

fn span(span: SimpleSpan) -> Span {
    Span { start: span.start as u32, end: span.end as u32 }
}

fn run_of<'a>(accepts: impl Fn(&char) -> bool + Clone) -> impl Rule<'a, &'a str> {
    any().filter(accepts).repeated().at_least(1).to_slice()
}

fn spaces<'a>() -> impl Rule<'a, ()> {
    any().filter(|c| matches!(c, ' ' | '\t')).repeated()
}

fn comma<'a>() -> impl Rule<'a, ()> {
    spaces().then(just(',')).then(spaces()).ignored()
}

fn word<'a>() -> impl Rule<'a, &'a str> {
    run_of(|&c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
}

fn number<'a>() -> impl Rule<'a, u32> {
    run_of(char::is_ascii_digit).try_map(|digits, _| digits.parse().map_err(|_| EmptyErr::default()))
}

fn rest<'a>() -> impl Rule<'a, ()> {
    any().repeated()
}

fn header<'a>() -> impl Rule<'a, Syntax> {
    just("bb.").ignore_then(number()).then_ignore(rest()).map(Syntax::Header)
}

fn successors<'a>() -> impl Rule<'a, Syntax> {
    let successor = just("%bb.").ignore_then(number()).then_ignore(none_of(",;").repeated());
    let list = successor.separated_by(comma()).allow_trailing().collect::<Vec<_>>();
    just("successors:").then(spaces()).ignore_then(list).then_ignore(rest()).map(|l| Syntax::Successors(l.into()))
}

fn live_ins<'a>() -> impl Rule<'a, Syntax> {
    let mask = just(':').then(spaces()).ignore_then(word()).map(|digits: &str| match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    });
    let live_in = just('$').ignore_then(word()).then(mask.or_not());
    let list = live_in.separated_by(comma()).allow_trailing().collect::<Vec<_>>();
    just("liveins:").then(spaces()).ignore_then(list).then_ignore(rest()).map(|list| {
        let units = |(name, mask): (&str, Option<Option<u64>>)| {
            let mask = mask.flatten().unwrap_or(u64::MAX);
            let parts = RegRange::physical(name).parts().enumerate();
            parts.map(move |(lane, (reg, lanes))| (reg, lanes & LaneMask(mask >> (2 * lane))))
        };
        Syntax::LiveIns(list.into_iter().flat_map(units).filter(|(_, lanes)| lanes.any()).collect())
    })
}

fn register<'a>() -> impl Rule<'a, Operand> {
    let flag = run_of(|&c| c.is_ascii_lowercase() || c == '-')
        .try_map(|word, _| Flags::named(word).ok_or_else(EmptyErr::default))
        .then_ignore(spaces());
    let flags = empty().to(Flags::default()).foldl(flag.repeated(), Flags::with);
    // `$0:[regdef]` describes an inline-asm operand, and `%const.0` is a constant-pool entry.
    let physical = just('$').ignore_then(word().filter(|name| !name.starts_with(|c: char| c.is_ascii_digit())));
    let physical = physical.or(just('_').to("noreg")).map(|name| {
        let range = RegRange::physical(name);
        (range.reg, Some(range.lanes), false)
    });
    let index = just('.').ignore_then(word());
    let virtual_reg = just('%').ignore_then(word()).then(index.or_not()).try_map(|(name, index), _| {
        let reserved =
            matches!(name, "bb" | "stack" | "fixed-stack" | "const" | "jump-table" | "subreg" | "ir" | "ir-block");
        if reserved && index.is_some() {
            return Err(EmptyErr::default());
        }
        Ok((Reg::virtual_named(name), index.and_then(LaneRange::from_index), index.is_some()))
    });
    let name = physical.or(virtual_reg).map_with(|name, extra| (name, span(extra.span())));
    let class = just(':').then(spaces()).ignore_then(word());
    let bracketed = spaces().then(just('(')).ignore_then(run_of(|&c| c != ')')).then_ignore(just(')'));
    let generic_type = empty()
        .to("")
        .foldl(bracketed.repeated(), |found, text| if text.starts_with("tied-def") { found } else { text });
    group((flags, name, class.or_not(), generic_type)).map_with(|(flags, (named, name), class, generic_type), extra| {
        let (reg, lanes, has_index) = named;
        let class = RegClass::new(class.unwrap_or_default(), generic_type);
        Operand {
            span: span(extra.span()),
            kind: OperandKind::Reg(RegOperand { reg, lanes, has_index, flags, class, name }),
        }
    })
}

/// Text up to the next comma (if `stop_at_comma`), `::`, `;` or final `{` that stands outside quotes and brackets.
fn balanced<'a>(stop_at_comma: bool) -> impl Rule<'a, &'a str> {
    custom(move |input: &mut chumsky::input::InputRef<'a, '_, &'a str, extra::Default>| {
        let start = input.cursor();
        let text: &str = input.slice_from(&start..);
        let taken = balanced_length(text.as_bytes(), stop_at_comma).map(|length| text[..length].trim_end());
        let taken = taken.filter(|taken| !taken.is_empty()).ok_or_else(EmptyErr::default)?;
        taken.chars().for_each(|_| input.skip());
        Ok(taken)
    })
}

fn balanced_length(text: &[u8], stop_at_comma: bool) -> Option<usize> {
    let (mut depth, mut at) = (0, 0);
    while let Some(&byte) = text.get(at) {
        match (byte, text.get(at + 1)) {
            (b'"', _) => at += 1 + memchr::memchr(b'"', &text[at + 1..])?,
            (b'/', Some(b'*')) => at += 1 + memchr::memmem::find(&text[at..], b"*/")?,
            (b'{', None) | (b';', _) if depth == 0 => break,
            (b',', _) | (b':', Some(b':')) if depth == 0 && stop_at_comma => break,
            (b'(' | b'[' | b'<' | b'{', _) if depth == MAX_NESTING => return None,
            (b'(' | b'[' | b'<' | b'{', _) => depth += 1,
            (b')' | b']' | b'>' | b'}', _) => depth = depth.checked_sub(1)?,
            _ => {}
        }
        at += 1;
    }
    (depth == 0).then_some(at)
}

fn other_operand(text: &str) -> OperandKind {
    let numbered = |prefix| text.strip_prefix(prefix).and_then(|rest: &str| rest.split('.').next()?.parse().ok());
    let integer = |text: &str| text.parse().ok().or_else(|| text.parse::<u64>().ok().map(|bits| bits as i64));
    let kind = match text.as_bytes()[0] {
        b'-' | b'0'..=b'9' => text.split([' ', '/']).next().and_then(integer).map(OperandKind::Imm),
        b'i' => text.strip_prefix("i64 ").or(text.strip_prefix("i32 ")).and_then(integer).map(OperandKind::Imm),
        b'%' => (numbered("%bb.").map(OperandKind::Block))
            .or_else(|| numbered("%stack.").map(|n| OperandKind::Slot(Reg::slot(n, false))))
            .or_else(|| numbered("%fixed-stack.").map(|n| OperandKind::Slot(Reg::slot(n, true))))
            .or_else(|| LaneRange::from_index(text.strip_prefix("%subreg.")?).map(OperandKind::SubregIndex)),
        _ => Clobbers::parse(text).map(|clobbers| OperandKind::RegMask(Box::new(clobbers))),
    };
    kind.unwrap_or(OperandKind::Other)
}

fn instruction<'a>() -> impl Rule<'a, (Span, Vec<Operand>, Span)> {
    let results = register().separated_by(comma()).at_least(1).collect::<Vec<_>>();
    let results = results.then_ignore(spaces().then(just('=')).then(spaces()));
    // `nuw`, `frame-setup` and whatever later releases add: a lower-case word before another word.
    let flag = run_of(|&c| c.is_ascii_lowercase() || c == '-')
        .then(just(' ').then(spaces()))
        .then(word().filter(|next| next.starts_with(char::is_alphabetic) && Flags::named(next).is_none()).rewind());
    let opcode = run_of(|&c| c.is_ascii_alphanumeric() || c == '_')
        .filter(|name| name.starts_with(char::is_alphabetic))
        .map_with(|_, extra| span(extra.span()))
        .then_ignore(one_of(" \t;{").ignored().or(end()).rewind());
    let operand_end = spaces().then(one_of(",:;{/").ignored().or(end())).rewind();
    let block_comment = spaces().then(just("/*")).then(any().and_is(just("*/").not()).repeated()).then(just("*/"));
    let other = balanced(true).filter(|text| !text.starts_with('='));
    let other = other.map_with(|text, extra| Operand { span: span(extra.span()), kind: other_operand(text) });
    let operand = register().then_ignore(operand_end).then_ignore(block_comment.or_not()).or(other);
    let operands = operand.separated_by(comma()).allow_trailing().collect::<Vec<_>>();
    let memory = just("::").then(balanced(false)).map_with(|_, extra| span(extra.span()));
    let ending = spaces().then(one_of(";{").then(rest()).or_not());
    group((results.or_not(), flag.repeated(), opcode, spaces(), operands, spaces(), memory.or_not(), ending)).map(
        |(results, (), opcode, (), sources, (), memory, _)| {
            let mut operands: Vec<Operand> = results.unwrap_or_default();
            for result in &mut operands {
                if let OperandKind::Reg(reg) = &mut result.kind {
                    reg.flags = reg.flags.with(Flags::DEF);
                }
            }
            operands.extend(sources);
            (opcode, operands, memory.unwrap_or_default())
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::Op;

    fn instr(text: &str) -> Instr {
        match parse(text) {
            Syntax::Instr(instr) => instr,
            other => panic!("{other:?}"),
        }
    }

    fn operands(text: &str) -> Vec<&str> {
        instr(text).operands.iter().map(|operand| operand.span.of(text)).collect()
    }

    #[test]
    fn registers_carry_flags_indices_and_classes() {
        let add =
            instr("undef %1.sub2:vreg_128 = nuw V_ADD_U32_e32 killed %x, $vgpr0_vgpr1(tied-def 0), implicit $exec");
        let regs: Vec<_> = add.regs().collect();
        assert_eq!(add.opcode.name, "V_ADD_U32_e32");
        assert!(regs[0].is_def() && regs[0].flags.has(Flags::UNDEF) && regs[1].flags.has(Flags::KILLED));
        assert_eq!((regs[0].lanes, regs[0].class.halves), (Some(LaneRange::lanes(2, 1)), 8));
        assert_eq!(regs[1].reg.to_string(), "%x");
        assert_eq!(regs[2].lanes, Some(LaneRange::lanes(0, 2)));
    }

    #[test]
    fn unmodelled_operands_are_skipped_whole() {
        let text = r#"INLINEASM &"a, b; c :: d" [sideeffect], $0:[regdef:VGPR_32], def %8:vgpr_32"#;
        assert_eq!(operands(text), [r#"&"a, b; c :: d" [sideeffect]"#, "$0:[regdef:VGPR_32]", "def %8:vgpr_32"]);
        assert_eq!(operands("INLINEASM &x, 1 /* a, b */, $eax"), ["&x", "1 /* a, b */", "$eax"]);
        let text = "DBG_VALUE %1, !DIExpression(DW_OP_a, 1), debug-location !3; a.c:1:2 line no:1";
        assert_eq!(operands(text), ["%1", "!DIExpression(DW_OP_a, 1)", "debug-location !3"]);
        assert_eq!(operands("frame-setup CFI_INSTRUCTION offset $w30, -16"), ["offset $w30", "-16"]);
    }

    #[test]
    fn memory_operands_name_slots() {
        let store = instr("BUFFER_STORE_DWORD_OFFSET $vgpr0, 0 :: (store (s32) into %stack.2 + 8, addrspace 5) {");
        assert_eq!(store.memory_slot, Some((Reg::slot(2, false), 2)));
        assert!(store.opens_bundle);
    }

    #[test]
    fn keys_ignore_flags_and_then_registers() {
        let (a, b) = (instr("%1:vgpr_32 = COPY killed %0:vgpr_32"), instr("dead %1 = COPY %0"));
        let c = instr("$vgpr1 = COPY $vgpr0, implicit $exec");
        assert!(a.exact_key == b.exact_key && a.exact_key != c.exact_key && a.shape_key == c.shape_key);
    }

    #[test]
    fn live_ins_apply_their_masks() {
        let Syntax::LiveIns(units) = parse("liveins: $vgpr0_vgpr1:0x000000000000000C, $sgpr4") else { panic!() };
        assert_eq!(units.iter().map(|unit| unit.0.to_string()).collect::<Vec<_>>(), ["$vgpr1", "$sgpr4"]);
    }

    #[test]
    fn nonsense_and_deep_nesting_are_not_understood() {
        let nested = |depth| format!("A {}{}", "(".repeat(depth), ")".repeat(depth));
        for text in ["%1 = ", "= COPY", "A (", "x = COPY %1", "A \"open", &nested(MAX_NESTING + 1)] {
            assert_eq!(instr(text).op, Op::Unparsed, "{text}");
        }
        assert_eq!(instr(&nested(MAX_NESTING)).op, Op::Other);
    }
}
