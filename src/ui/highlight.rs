//! Syntax colours for one line at a time.
//!
//! The grammars keep no state between lines, so only the rows on screen are ever highlighted.

use std::cell::{OnceCell, RefCell};
use std::num::NonZeroUsize;
use std::ops::Range;

use lru::LruCache;
use ratatui::style::Style;
use rustc_hash::FxHashMap;
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxDefinition, SyntaxSet, SyntaxSetBuilder};

use super::theme::Theme;
use crate::trace::Form;

/// The rest of a longer line stays plain, so that one huge constant cannot stall a frame.
pub const HIGHLIGHTED_BYTES: usize = 2000;
const CACHED_LINES: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

type Spans = Vec<(Range<usize>, Style)>;

/// `None` if the embedded grammar is broken. The tests rule that out, and plain text would still serve.
fn load_grammar(form: Form) -> Option<SyntaxSet> {
    let source = match form {
        Form::Mir => include_str!("../../themes/mir.sublime-syntax"),
        Form::Ir => include_str!("../../themes/llvm-ir.sublime-syntax"),
        Form::Asm => include_str!("../../themes/asm.sublime-syntax"),
    };
    let mut builder = SyntaxSetBuilder::new();
    builder.add(SyntaxDefinition::load_from_str(source, false, None).ok()?);
    Some(builder.build())
}

#[derive(Default)]
pub struct Highlighter {
    mir: Language,
    ir: Language,
    asm: Language,
}

/// Both are filled on first use, since most sessions see only one language.
#[derive(Default)]
struct Language {
    grammar: OnceCell<Option<SyntaxSet>>,
    cache: RefCell<Option<StyleCache>>,
}

/// What is known of one language under one theme.
struct StyleCache {
    theme: u64,
    lines: LruCache<Box<str>, Spans>,
    styles: FxHashMap<Vec<Scope>, Style>,
}

impl Highlighter {
    pub fn new() -> Highlighter {
        Highlighter::default()
    }

    /// Byte ranges that cover `text` in order, each with a foreground and modifiers.
    pub fn line(&self, theme: &Theme, form: Form, text: &str) -> Spans {
        let language = match form {
            Form::Mir => &self.mir,
            Form::Ir => &self.ir,
            Form::Asm => &self.asm,
        };
        let grammar = language.grammar.get_or_init(|| load_grammar(form));
        let mut cache = language.cache.borrow_mut();
        cache.take_if(|cache| cache.theme != theme.id());
        let cache = cache.get_or_insert_with(|| StyleCache::new(theme));

        let head = &text[..text.floor_char_boundary(HIGHLIGHTED_BYTES)];
        let mut spans = match grammar {
            Some(grammar) => cache.line(theme, grammar, head),
            None => Spans::new(),
        };
        let covered = spans.last().map_or(0, |(range, _)| range.end);
        if covered < text.len() {
            push(&mut spans, covered..text.len(), cache.style(theme, &[]));
        }
        spans
    }
}

impl StyleCache {
    fn new(theme: &Theme) -> StyleCache {
        StyleCache { theme: theme.id(), lines: LruCache::new(CACHED_LINES), styles: FxHashMap::default() }
    }

    fn line(&mut self, theme: &Theme, grammar: &SyntaxSet, text: &str) -> Spans {
        if let Some(spans) = self.lines.get(text) {
            return spans.clone();
        }
        let spans = self.highlight(theme, grammar, text).unwrap_or_default();
        self.lines.put(text.into(), spans.clone());
        spans
    }

    fn highlight(&mut self, theme: &Theme, grammar: &SyntaxSet, text: &str) -> Option<Spans> {
        let changes = ParseState::new(grammar.syntaxes().first()?).parse_line(text, grammar).ok()?;
        let mut scopes = ScopeStack::new();
        let mut spans = Spans::new();
        for (range, change) in ScopeRangeIterator::new(&changes, text) {
            scopes.apply(change).ok()?;
            if !range.is_empty() {
                push(&mut spans, range, self.style(theme, scopes.as_slice()));
            }
        }
        Some(spans)
    }

    fn style(&mut self, theme: &Theme, scopes: &[Scope]) -> Style {
        match self.styles.get(scopes) {
            Some(&style) => style,
            None => *self.styles.entry(scopes.to_vec()).or_insert(theme.code_style(scopes)),
        }
    }
}

fn push(spans: &mut Spans, range: Range<usize>, style: Style) {
    match spans.last_mut() {
        Some((last, last_style)) if *last_style == style => last.end = range.end,
        _ => spans.push((range, style)),
    }
}

#[cfg(test)]
mod tests {
    use super::super::theme::ColorDepth;
    use super::*;

    /// Each line of `marked` writes a token as `‹kind text›`, where `kind` is the last part of its scope.
    fn check(form: Form, marked: &[&str]) {
        let grammar = load_grammar(form).expect("the grammar loads");
        for &expected in marked {
            let unmark = |piece: &'_ str| match piece.split_once('›') {
                Some((token, after)) => format!("{}{after}", token.split_once(' ').unwrap().1),
                None => piece.to_owned(),
            };
            let text: String = expected.split('‹').map(unmark).collect();
            let changes = ParseState::new(&grammar.syntaxes()[0]).parse_line(&text, &grammar).unwrap();
            let (mut scopes, mut actual) = (ScopeStack::new(), String::new());
            for (range, change) in ScopeRangeIterator::new(&changes, &text) {
                scopes.apply(change).unwrap();
                match scopes.as_slice() {
                    [_, scope] if !range.is_empty() => {
                        let scope = scope.build_string();
                        actual += &format!("‹{} {}›", scope.rsplit('.').nth(1).unwrap(), &text[range]);
                    }
                    _ => actual += &text[range],
                }
            }
            assert_eq!(actual, expected);
        }
    }

    #[test]
    fn mir() {
        check(
            Form::Mir,
            &[
                "‹liveness undef› ‹virtual %5›‹member .sub0›‹type :vreg_64› = ‹vector V_MOV_B32_e32› ‹numeric -1›",
                "‹exec $exec› = ‹scalar S_OR_B64› ‹exec $exec›, ‹physical $sgpr4_sgpr5›, ‹modifier implicit-def› ‹physical $scc›",
                "‹exec exec_lo› = ‹scalar S_AND_B32› ‹physical s[4:5]›, ‹physical v3›, ‹physical vcc› ‹line …›",
                "‹virtual %3›‹type :_›‹type (<2 x s32>)› = ‹opcode G_LOAD› ‹virtual %p› ‹line :: (load (s64))›",
                "‹memory SI_SPILL_V32_SAVE› ‹liveness killed› ‹virtual %6›, ‹function %stack.0›, ‹function @f›",
                "‹label bb.1.if.then›: ‹line ; a comment›",
                "‹control S_BRANCH› ‹label %bb.2›, executed, deadline",
                "‹physical $eax› = ‹opcode MOV32rr› ‹modifier renamable› ‹physical $edi›",
            ],
        );
    }

    #[test]
    fn ir() {
        check(
            Form::Ir,
            &[
                "‹control define ›‹type void› ‹function @\"a b\"›(‹type i32› ‹virtual %x›) ‹line #0› {",
                "  ‹virtual %y› = ‹opcode add› nsw <‹numeric 2› ‹type x› ‹type i32›> ‹virtual %x›, ‹language poison›",
                "‹control   br ›‹label label %if.then›",
                "‹label if.then:› ‹line ; preds = %0›",
            ],
        );
    }

    #[test]
    fn asm() {
        check(
            Form::Asm,
            &[
                "\t‹scalar s_or_b64› ‹exec exec›, ‹exec exec›, ‹physical s[4:5]› ‹line ; restore›",
                "\t‹vector v_dual_mov_b32› ‹physical v0›, ‹numeric 0x10› :: ‹vector v_dual_add_f32› ‹physical v1›",
                "‹control \ts_cbranch_execz› ‹label .LBB0_2›",
                "\t‹opcode movl›\t‹numeric $1›, ‹numeric 8›(‹physical %rsp›) ‹line # spill›",
                "\t‹opcode ldr›\t‹physical x0›, [‹physical sp›, ‹numeric #16›] ‹line // reload›",
                "\t‹opcode addi›\t‹physical a0›, ‹physical zero›, ‹numeric -4›",
                "\t‹directive .p2align›\t‹numeric 8›",
            ],
        );
    }

    #[test]
    fn spans_cover_any_text() {
        let (highlighter, theme) = (Highlighter::new(), Theme::load("dark", ColorDepth::True).unwrap());
        let long = "%1 …é ".repeat(1000);
        for form in [Form::Mir, Form::Ir, Form::Asm] {
            for text in ["", " ", "\"open", "a\0\r\nb", "%0 = COPY $vgpr0", &long, &long[1..], &long[2..]] {
                let spans = highlighter.line(&theme, form, text);
                assert_eq!(spans.iter().map(|(range, _)| &text[range.clone()]).collect::<String>(), text);
                assert!(spans.iter().all(|(range, style)| range.start <= HIGHLIGHTED_BYTES && style.bg.is_none()));
                assert_eq!(spans, highlighter.line(&theme, form, text));
            }
        }
    }

    #[test]
    fn a_new_theme_recolours_cached_lines() {
        let [dark, light] = ["dark", "light"].map(|name| Theme::load(name, ColorDepth::True).unwrap());
        let (highlighter, text) = (Highlighter::new(), "%0 = COPY $vgpr0");
        let before = highlighter.line(&dark, Form::Mir, text);
        let after = highlighter.line(&light, Form::Mir, text);
        assert_ne!(before, after);
        assert_eq!(after, Highlighter::new().line(&light, Form::Mir, text));
    }
}
