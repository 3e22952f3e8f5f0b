//! The part of LLVM's test runner, lit, that turns comments into commands.

mod branches;
mod comments;
mod features;
mod substitution;

use crate::text::limits::MAX_NESTING;
pub(super) use branches::choose_branches;
use comments::{Comment, Keyword};
pub use features::{Features, Truth};
pub use substitution::Paths;
pub(super) use substitution::{fill_in_names, has_configured_substitution, has_unknown_substitution};

/// Bounds what `DEFINE:` can grow a command to, since each definition can double it.
const MAX_EXPANDED_BYTES: usize = 1 << 16;

/// What the comments of a test tell lit.
#[derive(Default)]
pub struct TestFile {
    pub(super) directives: Vec<Directive>,
    pub requires: Vec<String>,
    pub unsupported: Vec<String>,
    pub xfail: Vec<String>,
    /// Why lit would refuse the whole file.
    pub fault: Option<String>,
}

/// A RUN line.
pub(super) struct Directive {
    pub line: usize,
    /// As written, with continuations joined.
    pub text: String,
    /// With `%{name}` expanded.
    pub command: String,
}

/// From `DEFINE: %{name} = value`.
struct Definition {
    /// With its `%{` and `}`.
    name: String,
    value: String,
}

impl TestFile {
    pub fn read(source: &str) -> Self {
        let mut test = Self::default();
        let mut definitions = Vec::new();
        for Comment { keyword, line, text, expanded, is_continued } in comments::read(source) {
            let mut fault = None;
            match keyword {
                Keyword::Run => {
                    let mut command = expand_definitions(&expanded, &definitions);
                    for (portable, plain) in [("%/s", "%s"), ("%/S", "%S"), ("%/p", "%p"), ("%/t", "%t")] {
                        command = command.replace(portable, plain);
                    }
                    test.directives.push(Directive { line, text, command });
                }
                Keyword::Define | Keyword::Redefine => fault = define(&mut definitions, keyword, &expanded).err(),
                Keyword::Requires => test.requires.extend(conditions(&text)),
                Keyword::Unsupported => test.unsupported.extend(conditions(&text)),
                Keyword::Xfail => test.xfail.extend(conditions(&text)),
                Keyword::AllowRetries | Keyword::End => {}
            }
            if is_continued {
                fault = Some("ends in `\\`, and nothing continues it");
            }
            if let Some(fault) = fault {
                test.fault.get_or_insert(format!("line {line} {fault}"));
            }
        }
        test
    }
}

fn conditions(list: &str) -> impl Iterator<Item = String> {
    list.split(',').map(str::trim).filter(|condition| !condition.is_empty()).map(String::from)
}

/// After an error the definition is still taken where it can be, so that the passes can be shown.
fn define(definitions: &mut Vec<Definition>, keyword: Keyword, text: &str) -> Result<(), &'static str> {
    const MALFORMED: &str = "is no definition of the form `%{name} = value`";
    let (name, value) = text.split_once('=').ok_or(MALFORMED)?;
    let definition = Definition { name: name.trim().to_owned(), value: value.trim().to_owned() };
    if !is_definable(&definition.name) {
        return Err(MALFORMED);
    }
    let mut was_defined = false;
    if let Some(known) = definitions.iter_mut().find(|known| known.name == definition.name) {
        *known = definition;
        was_defined = true;
    } else if definitions.len() < MAX_NESTING {
        definitions.push(definition);
    }
    if was_defined && keyword == Keyword::Define {
        Err("defines a name for the second time")
    } else if !was_defined && keyword == Keyword::Redefine {
        Err("redefines a name that the file has not defined")
    } else if value.contains("%if ") {
        Err("has an `%if` in a definition, where lit does not expand it")
    } else {
        Ok(())
    }
}

fn is_definable(name: &str) -> bool {
    let Some(inner) = name.strip_prefix("%{").and_then(|rest| rest.strip_suffix('}')) else { return false };
    inner.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && inner.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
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

pub(super) fn is_llc(word: &str) -> bool {
    is_tool(word, "llc") || word == "%llc_dwarf"
}

/// Whether `word` is `tool`, `%tool`, `tool-22` or a path to one of these.
pub(super) fn is_tool(word: &str, tool: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word).trim_start_matches('%');
    let Some(suffix) = name.strip_prefix(tool) else { return false };
    suffix.is_empty() || suffix.strip_prefix('-').is_some_and(|version| version.parse::<u32>().is_ok())
}
