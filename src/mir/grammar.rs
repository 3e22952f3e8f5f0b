//! The grammar of one line of a function, in the syntax of `.mir` files and in that of dumps.
//!
//! An operand that is no register is first taken as balanced text, and then read by [`literal`]. So a new kind of
//! operand, or another target's, never makes a line unreadable.

use chumsky::prelude::*;

use super::syntax::{InstrSyntax, LineSyntax, LiveIn, OperandSyntax, RegisterName, RegisterSyntax, Span, ValueSyntax};
use super::{InstrFlags, RegFlags, literal};
use crate::text::limits::MAX_NESTING;

trait Production<'a, O>: Parser<'a, &'a str, O> + Clone {}
impl<'a, O, P: Parser<'a, &'a str, O> + Clone> Production<'a, O> for P {}

/// Parses a line that has no indentation.
pub(super) fn parse(text: &str) -> LineSyntax<'_> {
    let parsed = if text.starts_with("bb.") {
        header().parse(text).into_output()
    } else if text.starts_with("successors:") {
        successors().parse(text).into_output()
    } else if text.starts_with("liveins:") {
        live_ins().parse(text).into_output()
    } else if text.starts_with('}') {
        Some(LineSyntax::BundleEnd)
    } else if text.starts_with([';', '#']) {
        Some(LineSyntax::Comment)
    } else {
        instruction().parse(text).into_output().map(LineSyntax::Instr)
    };
    parsed.unwrap_or(LineSyntax::NotUnderstood)
}

/// Whether `%name.…` is something other than a virtual register with an index.
pub fn is_reserved_name(name: &str) -> bool {
    matches!(name, "bb" | "stack" | "fixed-stack" | "const" | "jump-table" | "subreg" | "ir" | "ir-block")
}

fn span(span: SimpleSpan) -> Span {
    Span { start: span.start as u32, end: span.end as u32 }
}

fn run_of<'a>(accepts: impl Fn(&char) -> bool + Clone) -> impl Production<'a, &'a str> {
    any().filter(accepts).repeated().at_least(1).to_slice()
}

fn spaces<'a>() -> impl Production<'a, ()> {
    any().filter(|c| matches!(c, ' ' | '\t')).repeated()
}

fn comma<'a>() -> impl Production<'a, ()> {
    spaces().then(just(',')).then(spaces()).ignored()
}

fn word<'a>() -> impl Production<'a, &'a str> {
    run_of(|&c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
}

fn lower_case_word<'a>() -> impl Production<'a, &'a str> {
    run_of(|&c| c.is_ascii_lowercase() || c == '-')
}

fn number<'a>() -> impl Production<'a, u32> {
    run_of(char::is_ascii_digit).try_map(|digits, _| digits.parse().map_err(|_| EmptyErr::default()))
}

fn rest<'a>() -> impl Production<'a, ()> {
    any().repeated()
}

/// `bb.3.name (align 4):`
fn header<'a>() -> impl Production<'a, LineSyntax<'a>> {
    just("bb.").ignore_then(number()).then_ignore(rest()).map(LineSyntax::Header)
}

/// `successors: %bb.1(0x40000000), %bb.2(0x40000000); %bb.1(50.00%), %bb.2(50.00%)`
fn successors<'a>() -> impl Production<'a, LineSyntax<'a>> {
    let successor = just("%bb.").ignore_then(number()).then_ignore(none_of(",;").repeated());
    let list = successor.separated_by(comma()).allow_trailing().collect();
    just("successors:").then(spaces()).ignore_then(list).then_ignore(rest()).map(LineSyntax::Successors)
}

/// `liveins: $sgpr4, $vgpr0_vgpr1:0x000000000000000C`
fn live_ins<'a>() -> impl Production<'a, LineSyntax<'a>> {
    let mask = just(':').then(spaces()).ignore_then(word()).map(|digits: &str| match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    });
    let live_in = just('$').ignore_then(word()).then(mask.or_not());
    let live_in = live_in.map(|(register, mask)| LiveIn { register, lane_mask: mask.flatten() });
    let list = live_in.separated_by(comma()).allow_trailing().collect();
    just("liveins:").then(spaces()).ignore_then(list).then_ignore(rest()).map(LineSyntax::LiveIns)
}

/// `$vgpr0`, `_`, `%1` or `%1.sub2`
fn register_name<'a>() -> impl Production<'a, RegisterName<'a>> {
    // `$0:[regdef]` describes an operand of inline assembly.
    let physical = just('$').ignore_then(word().filter(|name| !name.starts_with(|c: char| c.is_ascii_digit())));
    let physical = physical.or(just('_').to("noreg")).map(RegisterName::Physical);
    let index = just('.').ignore_then(word());
    let virtual_register = just('%')
        .ignore_then(word())
        .then(index.or_not())
        .filter(|(name, index)| index.is_none() || !is_reserved_name(name))
        .map(|(name, index)| RegisterName::Virtual { name, index });
    physical.or(virtual_register)
}

/// `killed %1.sub2:vreg_128(s128)(tied-def 0)`
fn register<'a>() -> impl Production<'a, OperandSyntax<'a>> {
    let flag = lower_case_word().try_map(|word, _| RegFlags::named(word).ok_or_else(EmptyErr::default));
    let flags = empty().to(RegFlags::empty()).foldl(flag.then_ignore(spaces()).repeated(), RegFlags::union);
    let name = register_name().map_with(|name, extra| (name, span(extra.span())));
    let class = just(':').then(spaces()).ignore_then(word()).or_not();
    let bare = group((flags, name, class)).map(|(flags, (name, name_span), class)| RegisterSyntax {
        flags,
        name,
        name_span,
        class: class.unwrap_or_default(),
        generic_type: None,
        tied_to: None,
    });
    let bracketed = spaces().then(just('(')).ignore_then(run_of(|&c| c != ')')).then_ignore(just(')'));
    let whole = bare.foldl(bracketed.repeated(), |register, text| match text.strip_prefix("tied-def") {
        Some(position) => RegisterSyntax { tied_to: position.trim().parse().ok(), ..register },
        None => RegisterSyntax { generic_type: literal::generic_type(text), ..register },
    });
    whole.map_with(|register, extra| OperandSyntax { span: span(extra.span()), value: ValueSyntax::Register(register) })
}

/// Text up to the next comma (if `stop_at_comma`), `::`, `;` or final `{` that stands outside quotes and brackets.
fn balanced<'a>(stop_at_comma: bool) -> impl Production<'a, &'a str> {
    custom(move |input: &mut chumsky::input::InputRef<'a, '_, &'a str, extra::Default>| {
        let start = input.cursor();
        let text: &str = input.slice_from(&start..);
        let length = balanced_length(text.as_bytes(), stop_at_comma).unwrap_or(0);
        let taken = text[..length].trim_end();
        if taken.is_empty() {
            return Err(EmptyErr::default());
        }
        for _ in taken.chars() {
            input.skip();
        }
        Ok(taken)
    })
}

pub(super) fn balanced_length(text: &[u8], stop_at_comma: bool) -> Option<usize> {
    let mut depth = 0;
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        match (byte, text.get(at + 1)) {
            (b'"', _) => at += 1 + memchr::memchr(b'"', &text[at + 1..])?,
            (b'/', Some(b'*')) => at += 1 + memchr::memmem::find(&text[at..], b"*/")?,
            (b'%', Some(b's' | b'f')) => at += stack_object_length(&text[at..], depth > 0).saturating_sub(1),
            (b'{', None) | (b';', _) if depth == 0 => break,
            (b',', _) | (b':', Some(b':')) if depth == 0 && stop_at_comma => break,
            (b'(' | b'[' | b'<' | b'{', _) if depth == MAX_NESTING => return None,
            (b'(' | b'[' | b'<' | b'{', _) => depth += 1,
            (b')' | b']' | b'>' | b'}', _) => depth = depth.checked_sub(1)?,
            _ => {}
        }
        at += 1;
    }
    if depth == 0 { Some(at) } else { None }
}

/// A dump prints the name of a stack object without quotes, whatever is in it: `%stack.0.new::Tuple`, `%stack.1.a<b`.
/// 0 for any other text.
fn stack_object_length(text: &[u8], is_in_brackets: bool) -> usize {
    if !text.starts_with(b"%stack.") && !text.starts_with(b"%fixed-stack.") {
        return 0;
    }
    let ends_at = |at: usize| match &text[at..] {
        [b',' | b' ', ..] | [b';', b' ', ..] => true,
        [b')'] | [b')', b',' | b' ' | b';', ..] => is_in_brackets,
        _ => false,
    };
    (0..text.len()).find(|&at| ends_at(at)).unwrap_or(text.len())
}

fn operand<'a>() -> impl Production<'a, OperandSyntax<'a>> {
    let operand_end = spaces().then(one_of(",:;{/").ignored().or(end())).rewind();
    let block_comment = spaces().then(just("/*")).then(any().and_is(just("*/").not()).repeated()).then(just("*/"));
    let other = balanced(true)
        .filter(|text| !text.starts_with('='))
        .map_with(|text, extra| OperandSyntax { span: span(extra.span()), value: literal::read(text) });
    register().then_ignore(operand_end).then_ignore(block_comment.or_not()).or(other)
}

/// `nuw`, `frame-setup` and whatever later releases add: a lower-case word before another word.
fn instruction_flags<'a>() -> impl Production<'a, InstrFlags> {
    let next_word = word().filter(|next| next.starts_with(char::is_alphabetic) && RegFlags::named(next).is_none());
    let flag = lower_case_word().then_ignore(just(' ').then(spaces())).then_ignore(next_word.rewind());
    empty().to(InstrFlags::empty()).foldl(flag.map(InstrFlags::named).repeated(), InstrFlags::union)
}

/// `%1:vgpr_32 = nuw OPCODE %0, 4, implicit $exec :: (load (s32)); comment`
fn instruction<'a>() -> impl Production<'a, InstrSyntax<'a>> {
    let results = register().separated_by(comma()).at_least(1).collect::<Vec<_>>();
    let results = results.then_ignore(spaces().then(just('=')).then(spaces())).or_not();
    let opcode = run_of(|&c| c.is_ascii_alphanumeric() || c == '_')
        .filter(|name| name.starts_with(char::is_alphabetic))
        .map_with(|_, extra| span(extra.span()))
        .then_ignore(one_of(" \t;{").ignored().or(end()).rewind())
        .then_ignore(spaces());
    let sources = operand().separated_by(comma()).allow_trailing().collect::<Vec<_>>().then_ignore(spaces());
    let memory = just("::").then(balanced(false)).map_with(|_, extra| span(extra.span())).or_not();
    let comment = spaces().ignore_then(one_of(";{").ignore_then(rest().to_slice()).or_not());
    let parts = group((results, instruction_flags(), opcode, sources, memory, comment));
    parts.map(|(results, flags, opcode, sources, memory, comment)| {
        let mut operands = results.unwrap_or_default();
        for result in &mut operands {
            if let ValueSyntax::Register(register) = &mut result.value {
                register.flags |= RegFlags::DEF;
            }
        }
        operands.extend(sources);
        InstrSyntax {
            flags,
            opcode,
            operands,
            memory: memory.unwrap_or_default(),
            comment: comment.unwrap_or_default(),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::GenericType;

    fn instr(text: &str) -> InstrSyntax<'_> {
        match parse(text) {
            LineSyntax::Instr(instr) => instr,
            other => panic!("{other:?}"),
        }
    }

    fn operands(text: &str) -> Vec<&str> {
        instr(text).operands.iter().map(|operand| operand.span.of(text)).collect()
    }

    #[test]
    fn registers_are_names_with_flags() {
        let add = instr("undef %1.sub2:vreg_128(<4 x s32>) = nuw nsw ADD killed %x, $eax(tied-def 0)");
        assert_eq!(add.flags, InstrFlags::NO_UNSIGNED_WRAP | InstrFlags::NO_SIGNED_WRAP);
        let values: Vec<_> = add.operands.iter().map(|operand| &operand.value).collect();
        let [ValueSyntax::Register(result), ValueSyntax::Register(first), ValueSyntax::Register(second)] = values[..]
        else {
            panic!("{values:?}");
        };
        assert_eq!((result.flags, result.class), (RegFlags::DEF | RegFlags::UNDEF, "vreg_128"));
        assert_eq!(result.name, RegisterName::Virtual { name: "1", index: Some("sub2") });
        assert_eq!(result.generic_type, Some(GenericType { elements: 4, number: 32, is_pointer: false }));
        assert_eq!((first.flags, first.name), (RegFlags::KILLED, RegisterName::Virtual { name: "x", index: None }));
        assert_eq!((second.name, second.tied_to), (RegisterName::Physical("eax"), Some(0)));
    }

    #[test]
    fn other_operands_are_taken_whole() {
        let text = r#"INLINEASM &"a, b; c :: d" [sideeffect], $0:[regdef:VGPR_32], def %8:vgpr_32"#;
        assert_eq!(operands(text), [r#"&"a, b; c :: d" [sideeffect]"#, "$0:[regdef:VGPR_32]", "def %8:vgpr_32"]);
        assert_eq!(operands("INLINEASM &x, 1 /* a, b */, $eax"), ["&x", "1 /* a, b */", "$eax"]);
        let text = "DBG_VALUE %1, !DIExpression(DW_OP_a, 1), debug-location !3; a.c:1:2 line no:1";
        assert_eq!(operands(text), ["%1", "!DIExpression(DW_OP_a, 1)", "debug-location !3"]);
        assert_eq!(operands("frame-setup CFI_INSTRUCTION offset $w30, -16"), ["offset $w30", "-16"]);
    }

    #[test]
    fn a_stack_object_may_have_any_name() {
        for name in ["new::Tuple", "a<b", "a>b", "it\"s", "f(", "x;y", "a/*b", "{"] {
            let object = format!("%stack.1.{name}");
            let text = format!("STORE {object}, 4 :: (store (s32) into {object}), (load (s8) from {object} + 4)");
            assert_eq!(operands(&text), [&object, "4"]);
            assert!(instr(&text).memory.of(&text).ends_with("+ 4)"), "{text}");
        }
    }

    #[test]
    fn nonsense_and_deep_nesting_are_not_understood() {
        let nested = |depth| format!("A {}{}", "(".repeat(depth), ")".repeat(depth));
        for text in ["%1 = ", "= COPY", "A (", "x = COPY %1", "A \"open", &nested(MAX_NESTING + 1)] {
            assert!(matches!(parse(text), LineSyntax::NotUnderstood), "{text}");
        }
        assert_eq!(operands(&nested(MAX_NESTING)).len(), 1);
    }
}
