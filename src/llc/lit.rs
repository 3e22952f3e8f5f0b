//! The part of LLVM's test runner, lit, that turns comments into commands.

use std::path::Path;

use crate::text::limits::MAX_NESTING;

/// Bounds what `DEFINE:` can grow a command to, since each definition can double it.
const MAX_EXPANDED_BYTES: usize = 1 << 16;

pub(super) struct Directive {
    pub line: usize,
    /// As written, with continuations joined.
    pub text: String,
    /// With `%{name}` and `%if` expanded.
    pub command: String,
    pub notices: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Keyword {
    Run,
    Redefine,
    Define,
}

/// A comment with a keyword, and the lines that continue it.
struct Comment {
    keyword: Keyword,
    /// From 1.
    line: usize,
    text: String,
}

/// From `DEFINE: %{name} = value`.
struct Definition {
    /// With its `%{` and `}`.
    name: String,
    value: String,
}

pub(super) fn directives(source: &str) -> Vec<Directive> {
    let mut directives = Vec::new();
    let mut definitions = Vec::new();
    for Comment { keyword, line, text } in comments(source) {
        match keyword {
            Keyword::Define | Keyword::Redefine => define(&mut definitions, &text),
            Keyword::Run => {
                let mut notices = Vec::new();
                let mut command = choose_branches(expand_definitions(&text, &definitions), &mut notices);
                for (portable, plain) in [("%/s", "%s"), ("%/S", "%S"), ("%/t", "%t")] {
                    command = command.replace(portable, plain);
                }
                directives.push(Directive { line, text, command, notices });
            }
        }
    }
    directives
}

fn comments(source: &str) -> Vec<Comment> {
    let mut comments: Vec<Comment> = Vec::new();
    let mut is_continued = false;
    for (index, line) in source.lines().enumerate() {
        if is_end_marker(line) {
            break;
        }
        let Some((keyword, text)) = split_at_keyword(line) else { continue };
        let own_text = text.strip_suffix('\\').unwrap_or(text).trim_end();
        match comments.last_mut() {
            Some(last) if is_continued && last.keyword == keyword => {
                last.text.push(' ');
                last.text.push_str(own_text);
            }
            _ => comments.push(Comment { keyword, line: index + 1, text: own_text.to_owned() }),
        }
        is_continued = text.ends_with('\\');
    }
    comments
}

/// lit reads no further than `; END.`
fn is_end_marker(line: &str) -> bool {
    line.trim_end().strip_suffix("END.").is_some_and(|leader| !leader.contains(char::is_alphanumeric))
}

fn split_at_keyword(line: &str) -> Option<(Keyword, &str)> {
    for (keyword, spelling) in [(Keyword::Run, "RUN:"), (Keyword::Redefine, "REDEFINE:"), (Keyword::Define, "DEFINE:")]
    {
        // Nearly all lines have no keyword, and `contains` finds that out faster than `split_once`.
        if !line.contains(spelling) {
            continue;
        }
        let (leader, text) = line.split_once(spelling)?;
        // `NORUN:` and `FIXME-RUN:` are how people switch a line off.
        let is_switched_off = leader.ends_with(|c: char| c.is_alphanumeric() || c == '-' || c == '_');
        if !is_switched_off {
            return Some((keyword, text.trim()));
        }
    }
    None
}

fn define(definitions: &mut Vec<Definition>, text: &str) {
    let Some((name, value)) = text.split_once('=') else { return };
    if !name.starts_with("%{") {
        return;
    }
    let definition = Definition { name: name.trim().to_owned(), value: value.trim().to_owned() };
    if let Some(known) = definitions.iter_mut().find(|known| known.name == definition.name) {
        *known = definition;
    } else if definitions.len() < MAX_NESTING {
        definitions.push(definition);
    }
}

/// Later definitions go first, so that they can use earlier ones.
fn expand_definitions(text: &str, definitions: &[Definition]) -> String {
    let mut text = text.to_owned();
    for Definition { name, value } in definitions.iter().rev() {
        let expanded_size = text.len() + text.matches(name.as_str()).count() * value.len();
        if expanded_size <= MAX_EXPANDED_BYTES {
            text = text.replace(name, value);
        }
    }
    text
}

/// `BEFORE %if FEATURE %{ THEN %} %else %{ OTHERWISE %} AFTER`
struct Conditional<'a> {
    before: &'a str,
    feature: &'a str,
    then: &'a str,
    otherwise: &'a str,
    after: &'a str,
}

impl<'a> Conditional<'a> {
    /// The last `%if` holds no other.
    fn last_in(text: &'a str) -> Option<Self> {
        let (before, rest) = text.rsplit_once("%if ")?;
        let (feature, rest) = rest.split_once("%{")?;
        let (then, rest) = rest.split_once("%}")?;
        let (otherwise, after) = split_else(rest).unwrap_or(("", rest));
        Some(Self { before, feature: feature.trim(), then, otherwise, after })
    }

    /// The features of the test's build are unknown, so one is taken to be there if it is a target or if its branch
    /// calls llc.
    fn holds(&self) -> bool {
        let asks_for_a_target = self.feature.ends_with("-registered-target") && !self.feature.starts_with('!');
        asks_for_a_target || self.then.split_whitespace().any(is_llc)
    }
}

fn split_else(text: &str) -> Option<(&str, &str)> {
    text.trim_start().strip_prefix("%else")?.trim_start().strip_prefix("%{")?.split_once("%}")
}

fn choose_branches(mut text: String, notices: &mut Vec<String>) -> String {
    for _ in 0..MAX_NESTING {
        let Some(conditional) = Conditional::last_in(&text) else { break };
        let holds = conditional.holds();
        notices.push(format!("took `%if {}` as {holds}", conditional.feature));
        let branch = if holds { conditional.then } else { conditional.otherwise };
        text = [conditional.before, branch, conditional.after].concat();
    }
    text
}

pub(super) fn is_llc(word: &str) -> bool {
    is_tool(word, "llc") || word == "%llc_dwarf"
}

/// Whether `word` is `tool`, `%tool`, `tool-22` or a path to one of these.
pub(super) fn is_tool(word: &str, tool: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word).trim_start_matches('%');
    let Some(suffix) = name.strip_prefix(tool) else { return false };
    suffix.is_empty() || suffix.strip_prefix('-').is_some_and(|version| version.parse::<u32>().is_ok())
}

/// Whether `word` holds a substitution that only lit's configuration knows.
pub(super) fn has_unknown_substitution(word: &str) -> bool {
    let unknown = |c: char| c == '{' || (c.is_ascii_alphabetic() && !"sSptT".contains(c));
    word.replace("%%", "").split('%').skip(1).any(|rest| rest.starts_with(unknown))
}

/// Replaces `%s`, `%S`, `%p`, `%t` and `%T` in one pass, since the paths may hold a `%` themselves.
pub(super) fn substitute(word: &str, source: &Path, scratch: &Path) -> String {
    let folder = source.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut result = String::new();
    let mut chars = word.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '%' {
            result.push(c);
            continue;
        }
        match chars.next_if(|&next| "sSptT%".contains(next)) {
            Some('s') => result += &source.to_string_lossy(),
            Some('S' | 'p') => result += &folder.to_string_lossy(),
            Some('t') => result += &scratch.join("tmp").to_string_lossy(),
            Some('T') => result += &scratch.to_string_lossy(),
            // `%%`, or a `%` that starts no substitution.
            _ => result.push('%'),
        }
    }
    result
}
