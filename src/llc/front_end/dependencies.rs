//! Reads the rule for `make` in which a compiler lists the files that it read.

use std::path::PathBuf;

/// Those after the colon of `a.o: a.c my\ header.h`. A backslash also continues a line, and `$$` is `$`.
pub fn files_in_rule(text: &str) -> Vec<PathBuf> {
    let joined = text.replace("\\\n", " ").replace("$$", "$");
    let Some((_, list)) = joined.lines().next().and_then(|rule| rule.split_once(": ")) else { return Vec::new() };
    let mut files = Vec::new();
    let mut name = String::new();
    let mut symbols = list.chars().chain([' ']).peekable();
    while let Some(symbol) = symbols.next() {
        if symbol == '\\' {
            name.push(symbols.next_if(|&next| next == ' ' || next == '#').unwrap_or(symbol));
        } else if symbol != ' ' {
            name.push(symbol);
        } else if !name.is_empty() {
            files.push(std::mem::take(&mut name).into());
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_may_hold_spaces_and_signs() {
        let files = files_in_rule("x: a.c my\\ header.h \\\n  /usr/a\\#b$$.h it's.h\n\na.c:\n");
        assert_eq!(files, ["a.c", "my header.h", "/usr/a#b$.h", "it's.h"].map(PathBuf::from));
    }
}
