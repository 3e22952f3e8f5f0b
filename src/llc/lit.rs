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

pub(super) fn directives(source: &str) -> Vec<Directive> {
    let mut found = Vec::new();
    let mut definitions: Vec<(String, String)> = Vec::new();
    for (keyword, line, text) in joined_lines(source) {
        if keyword == "RUN:" {
            let mut notices = Vec::new();
            let mut command = choose_branches(&define(&text, &definitions), &mut notices);
            for (portable, plain) in [("%/s", "%s"), ("%/S", "%S"), ("%/t", "%t")] {
                command = command.replace(portable, plain);
            }
            found.push(Directive { line, text, command, notices });
        } else if let Some((name, value)) = text.split_once('=').filter(|(name, _)| name.starts_with("%{")) {
            let definition = (name.trim().to_owned(), value.trim().to_owned());
            match definitions.iter().position(|known| known.0 == definition.0) {
                Some(index) => definitions[index] = definition,
                None if definitions.len() < MAX_NESTING => definitions.push(definition),
                None => {}
            }
        }
    }
    found
}

fn joined_lines(source: &str) -> Vec<(&'static str, usize, String)> {
    let mut joined: Vec<(&str, usize, String)> = Vec::new();
    let mut continued = false;
    for (index, line) in source.lines().enumerate() {
        if line.trim_end().strip_suffix("END.").is_some_and(|leader| !leader.contains(char::is_alphanumeric)) {
            break;
        }
        let Some((keyword, text)) = ["RUN:", "REDEFINE:", "DEFINE:"].into_iter().find_map(|keyword| {
            let (leader, text) = line.contains(keyword).then(|| line.split_once(keyword))??;
            // `NORUN:` and `FIXME-RUN:` are how people switch a line off.
            (!leader.ends_with(|c: char| c.is_alphanumeric() || c == '-' || c == '_')).then(|| (keyword, text.trim()))
        }) else {
            continue;
        };
        let body = text.strip_suffix('\\').unwrap_or(text).trim_end();
        match joined.last_mut() {
            Some(last) if continued && last.0 == keyword => last.2.extend([" ", body]),
            _ => joined.push((keyword, index + 1, body.to_owned())),
        }
        continued = text.ends_with('\\');
    }
    joined
}

/// Later definitions go first, so that they can use earlier ones.
fn define(text: &str, definitions: &[(String, String)]) -> String {
    definitions.iter().rev().fold(text.to_owned(), |text, (name, value)| {
        let size = text.len() + text.matches(name.as_str()).count() * value.len();
        if size > MAX_EXPANDED_BYTES { text } else { text.replace(name, value) }
    })
}

/// Expands `%if FEATURE %{ … %} %else %{ … %}`. The features of the test's build are unknown, so one is taken to be
/// there if it is a target or if its branch calls llc.
fn choose_branches(text: &str, notices: &mut Vec<String>) -> String {
    let mut text = text.to_owned();
    for _ in 0..MAX_NESTING {
        // The last `%if` holds no other.
        let Some((before, rest)) = text.rsplit_once("%if ") else { break };
        let Some((feature, rest)) = rest.split_once("%{") else { break };
        let Some((then, rest)) = rest.split_once("%}") else { break };
        let otherwise = rest.trim_start().strip_prefix("%else").and_then(|rest| rest.trim_start().strip_prefix("%{"));
        let (otherwise, after) = otherwise.and_then(|rest| rest.split_once("%}")).unwrap_or(("", rest));
        let feature = feature.trim();
        let holds = then.split_whitespace().any(is_llc)
            || (feature.ends_with("-registered-target") && !feature.starts_with('!'));
        notices.push(format!("took `%if {feature}` as {holds}"));
        text = [before, if holds { then } else { otherwise }, after].concat();
    }
    text
}

pub(super) fn is_llc(word: &str) -> bool {
    is_tool(word, "llc") || word == "%llc_dwarf"
}

/// Whether `word` is `tool`, `%tool`, `tool-22` or a path to one of these.
pub(super) fn is_tool(word: &str, tool: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word).trim_start_matches('%');
    name.strip_prefix(tool)
        .is_some_and(|rest| rest.is_empty() || rest.strip_prefix('-').is_some_and(|n| n.parse::<u32>().is_ok()))
}

/// Whether `word` holds a substitution that only lit's configuration knows.
pub(super) fn has_unknown_substitution(word: &str) -> bool {
    let unknown = |c: char| c == '{' || (c.is_ascii_alphabetic() && !"sSptT".contains(c));
    word.replace("%%", "").split('%').skip(1).any(|rest| rest.starts_with(unknown))
}

/// Replaces `%s`, `%S`, `%p`, `%t` and `%T` in one pass, since the paths may hold a `%` themselves.
pub(super) fn substitute(word: &str, source: &Path, scratch: &Path) -> String {
    let folder = source.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut out = String::new();
    let mut chars = word.chars().peekable();
    while let Some(c) = chars.next() {
        match chars.next_if(|&next| c == '%' && "sSptT%".contains(next)) {
            Some('s') => out += &source.to_string_lossy(),
            Some('S' | 'p') => out += &folder.to_string_lossy(),
            Some('t') => out += &scratch.join("tmp").to_string_lossy(),
            Some('T') => out += &scratch.to_string_lossy(),
            _ => out.push(c),
        }
    }
    out
}
