//! Finds lit's keywords in a file. As in lit, what stands before one does not matter: `FIXME-RUN:` is a RUN line.

use memchr::{memchr_iter, memmem};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    Xfail,
    AllowRetries,
    End,
}

const SPELLINGS: [(Keyword, &str); 8] = [
    (Keyword::Run, "RUN:"),
    (Keyword::Define, "DEFINE:"),
    (Keyword::Redefine, "REDEFINE:"),
    (Keyword::Requires, "REQUIRES:"),
    (Keyword::Unsupported, "UNSUPPORTED:"),
    (Keyword::Xfail, "XFAIL:"),
    (Keyword::AllowRetries, "ALLOW_RETRIES:"),
    (Keyword::End, "END."),
];

/// A line with a keyword, and the lines that continue it.
pub struct Comment {
    pub keyword: Keyword,
    /// From 1.
    pub line: usize,
    pub text: String,
    /// The same with `%(line)` filled in.
    pub expanded: String,
    /// It ends in a `\` that no line follows up.
    pub is_continued: bool,
}

struct KeywordLine<'a> {
    keyword: Keyword,
    number: usize,
    /// What follows the keyword.
    rest: &'a str,
}

pub fn read(source: &str) -> Vec<Comment> {
    let mut comments: Vec<Comment> = Vec::new();
    for KeywordLine { keyword, number, rest } in keyword_lines(source) {
        let rest = rest.trim_end();
        if keyword == Keyword::End {
            if rest.is_empty() {
                break;
            }
            continue;
        }
        let own_text = rest.strip_suffix('\\').unwrap_or(rest);
        let mut comment = match comments.pop_if(|last| last.is_continued && last.keyword == keyword) {
            Some(continued) => continued,
            None => {
                Comment { keyword, line: number, text: String::new(), expanded: String::new(), is_continued: false }
            }
        };
        append(&mut comment.text, own_text);
        append(&mut comment.expanded, &with_line_numbers(own_text, number));
        comment.is_continued = rest.ends_with('\\');
        comments.push(comment);
    }
    comments
}

/// lit puts nothing between a line and the next, so a word may go on there. Space at the seam becomes one blank.
fn append(text: &mut String, more: &str) {
    let has_space = text.ends_with(char::is_whitespace) || more.starts_with(char::is_whitespace);
    text.truncate(text.trim_end().len());
    let more = more.trim_start();
    if has_space && !text.is_empty() && !more.is_empty() {
        text.push(' ');
    }
    text.push_str(more);
}

/// Only the first keyword of a line counts. Nearly all lines have none, so the file is searched as a whole.
fn keyword_lines(source: &str) -> Vec<KeywordLine<'_>> {
    let mut hits = Vec::new();
    for (keyword, spelling) in SPELLINGS {
        hits.extend(memmem::find_iter(source.as_bytes(), spelling).map(|start| (start, spelling.len(), keyword)));
    }
    hits.sort_unstable();

    let mut lines = Vec::new();
    let mut number = 1;
    let mut read_up_to = 0;
    for (start, length, keyword) in hits {
        if start < read_up_to {
            continue;
        }
        number += memchr_iter(b'\n', &source.as_bytes()[read_up_to..start]).count();
        let rest = source[start + length..].split('\n').next().unwrap_or_default();
        read_up_to = start + length + rest.len();
        lines.push(KeywordLine { keyword, number, rest });
    }
    lines
}

/// Fills in `%(line)`, `%(line+2)` and `%(line-2)`.
fn with_line_numbers(text: &str, number: usize) -> String {
    let mut pieces = text.split("%(line");
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if let Some((offset, after)) = piece.split_once(')')
            && let Some(offset) = line_offset(offset)
        {
            result += &format!("{}{after}", number as i64 + i64::from(offset));
        } else {
            result += &format!("%(line{piece}");
        }
    }
    result
}

fn line_offset(text: &str) -> Option<i32> {
    let text = text.replace(' ', "");
    if text.is_empty() {
        Some(0)
    } else if text.starts_with(['+', '-']) {
        text.parse().ok()
    } else {
        None
    }
}
