//! Makes the FileCheck of a RUN line safe to run. It has few flags, so only known ones pass.

use super::args::Flag;

const VALUED: &[&str] = &[
    "check-prefix",
    "check-prefixes",
    "comment-prefixes",
    "implicit-check-not",
    "D",
    "input-file",
    "dump-input",
    "dump-input-context",
    "dump-input-filter",
];
const SWITCHES: &[&str] = &[
    "allow-empty",
    "allow-unused-prefixes",
    "allow-deprecated-dag-overlap",
    "enable-var-scope",
    "ignore-case",
    "match-full-lines",
    "strict-whitespace",
];

/// FileCheck's words, taken apart.
#[derive(Default)]
pub(super) struct CheckWords {
    pub flags: Vec<String>,
    pub check_file: Option<String>,
    pub input_file: Option<String>,
    /// The words that are no known flag.
    pub rejected: Vec<String>,
}

impl CheckWords {
    pub fn parse(words: &[String]) -> Self {
        let mut check = Self::default();
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if let Some(mut flag) = parse_flag(word) {
                if flag.value.is_none() && VALUED.contains(&flag.name) {
                    flag.value = words.next();
                }
                check.add_flag(word, flag);
            } else if check.check_file.is_none() && !word.starts_with(['@', '-']) {
                check.check_file = Some(word.into());
            } else {
                check.reject(word);
            }
        }
        check
    }

    fn add_flag(&mut self, word: &str, Flag { name, value }: Flag) {
        let only_changes_the_report = name.starts_with("dump-input") || matches!(name, "v" | "vv" | "color");
        if only_changes_the_report {
            return;
        }
        match (name, value) {
            ("input-file", path) => self.input_file = path.map(String::from),
            ("D", Some(definition)) => self.flags.push(format!("-D{definition}")),
            (_, Some(value)) if VALUED.contains(&name) || SWITCHES.contains(&name) => {
                self.flags.push(format!("-{name}={value}"));
            }
            (_, None) if SWITCHES.contains(&name) => self.flags.push(format!("-{name}")),
            _ => self.reject(word),
        }
    }

    fn reject(&mut self, word: &str) {
        self.rejected.push(word.into());
    }
}

/// In `-DNAME=1`, all after the `D` is the value.
fn parse_flag(word: &str) -> Option<Flag<'_>> {
    match word.strip_prefix("-D") {
        Some(definition) if !definition.is_empty() => Some(Flag { name: "D", value: Some(definition) }),
        _ => Flag::parse(word),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_only_known_flags() {
        let words = "@flags --check-prefix A -DX=1 -D Y=2 %s -vv --input-file %t -load=x -allow-empty";
        let words: Vec<String> = words.split(' ').map(String::from).collect();
        let check = CheckWords::parse(&words);
        assert_eq!(check.flags, ["-check-prefix=A", "-DX=1", "-DY=2", "-allow-empty"]);
        assert_eq!(check.check_file.as_deref(), Some("%s"));
        assert_eq!(check.input_file.as_deref(), Some("%t"));
        assert_eq!(check.rejected, ["@flags", "-load=x"]);
    }
}
