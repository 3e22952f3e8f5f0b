//! Runs split-file, once it is sure that each part stays in its folder.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use super::process::Job;
use crate::text::printable;

/// `split-file INPUT FOLDER`
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SplitFile {
    /// Each part starts with blank lines, so that its lines keep their numbers.
    pub has_leading_lines: bool,
}

/// What follows a line such as `;--- a.ll`.
pub struct Part {
    pub name: String,
    /// Among the lines of the input, from 0.
    pub lines: Range<usize>,
}

impl SplitFile {
    /// Also gives the input and the folder. An error is a phrase that follows "the RUN line ".
    pub(super) fn parse(args: &[String]) -> Result<(Self, &str, &str), String> {
        let mut call = Self::default();
        let mut operands = Vec::new();
        for word in args {
            match word.strip_prefix('-').map(|name| name.trim_start_matches('-')) {
                None | Some("") => operands.push(word.as_str()),
                Some("leading-lines") => call.has_leading_lines = true,
                Some("no-leading-lines") => call.has_leading_lines = false,
                Some(_) => return Err(format!("gives split-file `{word}`, which mirdbg does not know")),
            }
        }
        match operands[..] {
            [input, folder] => Ok((call, input, folder)),
            _ => Err("does not give split-file one file and one folder".into()),
        }
    }

    /// `input` must have passed [`Part::all_in`], since split-file itself writes wherever a name leads.
    pub fn job(self, program: &Path, input: &Path, folder: &Path, scratch: &Path, timeout: Option<Duration>) -> Job {
        let flag = if self.has_leading_lines { "--leading-lines" } else { "--no-leading-lines" };
        let args = vec![flag.into(), "-".into(), folder.to_string_lossy().into()];
        Job { program: program.into(), args, stdin: Some(input.into()), dir: scratch.into(), timeout }
    }
}

impl Part {
    /// An error, if a name is not safe, is a phrase that follows "the RUN line ".
    pub fn all_in(input: &[u8]) -> Result<Vec<Self>, String> {
        let mut parts: Vec<Self> = Vec::new();
        for (index, line) in input.split_inclusive(|&byte| byte == b'\n').enumerate() {
            let comment_length = if line.starts_with(b"//") { 2 } else { 1 };
            let Some(name) = line[comment_length..].strip_prefix(b"--- ") else {
                if let Some(part) = parts.last_mut() {
                    part.lines.end = index + 1;
                }
                continue;
            };
            let name = String::from_utf8_lossy(name.trim_ascii_end()).into_owned();
            if !is_safe_name(&name) {
                return Err(format!("splits off a part named `{}`, which mirdbg does not allow", printable(&name)));
            }
            parts.push(Self { name, lines: index + 1..index + 1 });
        }
        Ok(parts)
    }
}

/// A folder whose name starts with a dash would let a flag be read as a path through it.
fn is_safe_name(name: &str) -> bool {
    let leads_out = name.starts_with('/') || name.split('/').any(|piece| piece == ".." || piece.starts_with('-'));
    !leads_out && !name.contains(char::is_control)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_lines_of_each_part() {
        let parts = Part::all_in(b"head\n;--- a.ll\n--- |\n\n//--- b/c.mir\r\n#--- d\nlast").unwrap();
        let found: Vec<_> = parts.iter().map(|part| (part.name.as_str(), part.lines.clone())).collect();
        assert_eq!(found, [("a.ll", 2..4), ("b/c.mir", 5..5), ("d", 6..7)]);
    }

    #[test]
    fn refuses_names_that_leave_the_folder() {
        for name in ["../a", "a/../../b", "/a", "..", "..\0a", "-mattr=/a"] {
            assert!(Part::all_in(format!(";--- fine\n;--- {name}\n").as_bytes()).is_err(), "{name}");
        }
    }
}
