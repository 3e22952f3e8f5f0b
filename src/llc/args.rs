//! llc's flags, one word each, so that they can be looked up and replaced by name.

use super::lit::Paths;

/// Flags whose value is the next word even when that starts with a dash or names a file.
const VALUED: &[&str] = &[
    "o",
    "O",
    "I",
    "x",
    "mtriple",
    "march",
    "mcpu",
    "mtune",
    "mattr",
    "run-pass",
    "passes",
    "start-before",
    "start-after",
    "stop-before",
    "stop-after",
    "filetype",
    "load",
    "load-pass-plugin",
    "debug-only",
    "print-before",
    "print-after",
    "filter-print-funcs",
    "target-abi",
    "basic-block-sections",
    "exec-on-ir-change",
];
const VALUED_ENDINGS: &[&str] = &["-output", "-file", "-filename", "-dir"];
/// Flags that never take the next word.
const SWITCHES: &[&str] = &[
    "global-isel",
    "fast-isel",
    "debug",
    "stats",
    "simplify-mir",
    "print-changed",
    "print-after-all",
    "print-before-all",
    "verify-machineinstrs",
    "verify-coalescing",
    "verify-misched",
    "verify-regalloc",
    "verify-each",
    "disable-verify",
    "save-stats",
    "time-trace",
    "disable-output",
    "S",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Args {
    words: Vec<String>,
}

impl Args {
    /// Joins each flag with its value: `-mcpu gfx900` becomes `-mcpu=gfx900`.
    pub fn parse(words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut args = Self::default();
        let mut words = words.into_iter().peekable();
        while let Some(word) = words.next() {
            let word = word.as_ref();
            if let Some(Flag { name, value: None }) = Flag::parse(word)
                && let Some(value) = words.next_if(|next| takes_as_value(name, next.as_ref()))
            {
                args.push(format!("{word}={}", value.as_ref()));
            } else {
                args.push(word);
            }
        }
        args
    }

    pub fn has(&self, name: &str) -> bool {
        self.flags_named(name).next().is_some()
    }

    /// Whether a switch is there, and its last value is not false.
    pub fn is_on(&self, name: &str) -> bool {
        self.has(name) && !matches!(self.value(name), Some("0" | "false" | "False" | "FALSE"))
    }

    /// The value of the last flag of this name, if it has one.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.flags_named(name).last()?.value
    }

    pub fn values(&self, name: &str) -> Vec<&str> {
        self.flags_named(name).filter_map(|flag| flag.value).collect()
    }

    pub fn remove(&mut self, name: &str) {
        self.words.retain(|word| Flag::parse(word).is_none_or(|flag| flag.name != name));
    }

    /// Removes the flags that write a file of their own, so that one more run does not write over those.
    pub fn remove_outputs(&mut self) {
        self.words.retain(|word| Flag::parse(word).is_none_or(|flag| !writes_a_file(flag.name)));
    }

    /// Adds one whole flag, such as `-mcpu=gfx900`.
    pub fn push(&mut self, word: impl AsRef<str>) {
        let word = word.as_ref();
        self.words.push(match Flag::parse(word) {
            Some(Flag { name: "O", value: Some(level) }) if level.len() == 1 => format!("-O{level}"),
            Some(Flag { name, value: Some(value) }) => format!("-{name}={value}"),
            Some(Flag { name, value: None }) => format!("-{name}"),
            None => word.to_owned(),
        });
    }

    /// Adds the user's flags, in place of all those of the same name.
    pub fn overlay(&mut self, user: &Args) {
        self.words.retain(|word| Flag::parse(word).is_none_or(|flag| !user.has(flag.name)));
        self.words.extend_from_slice(&user.words);
    }

    /// With the paths in place of lit's `%s` and `%t`.
    pub fn resolved(&self, paths: Paths) -> Args {
        let mut args = Args::default();
        for word in &self.words {
            args.push(paths.substitute(word));
        }
        args
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    fn flags_named(&self, name: &str) -> impl Iterator<Item = Flag<'_>> {
        self.words.iter().filter_map(|word| Flag::parse(word)).filter(move |flag| flag.name == name)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Flag<'a> {
    /// Without dashes.
    pub name: &'a str,
    pub value: Option<&'a str>,
}

impl<'a> Flag<'a> {
    /// `None` for a word that is no flag.
    pub fn parse(word: &'a str) -> Option<Self> {
        let text = word.strip_prefix('-')?.trim_start_matches('-');
        match text.as_bytes() {
            [] => None,
            // `-O2` and `-Ifolder` need no `=`.
            [b'O', second] | [b'I', second, ..] if *second != b'=' => {
                let (name, value) = text.split_at(1);
                Some(Self { name, value: Some(value) })
            }
            _ => match text.split_once('=') {
                Some((name, value)) => Some(Self { name, value: Some(value) }),
                None => Some(Self { name: text, value: None }),
            },
        }
    }
}

/// llc has thousands of flags but one positional word, its input. So any other bare word is a value.
fn takes_as_value(name: &str, next: &str) -> bool {
    if SWITCHES.contains(&name) {
        return false;
    }
    if VALUED.contains(&name) || VALUED_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
        return true;
    }
    if looks_like_input(next) {
        return false;
    }
    let is_flag = next.starts_with('-') && next.parse::<f64>().is_err();
    !is_flag
}

pub(super) fn writes_a_file(name: &str) -> bool {
    name == "o"
        || name.ends_with("-output")
        || name.ends_with("-output-file")
        || ["stats-file", "save-stats", "save-temps", "time-trace"].iter().any(|start| name.starts_with(start))
}

fn looks_like_input(word: &str) -> bool {
    word.starts_with(['@', '%']) || [".ll", ".mir", ".bc"].iter().any(|ending| word.ends_with(ending))
}

/// A command as it would be typed into a shell.
pub fn shell_words(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quoted: Vec<String> = words.into_iter().map(|word| quote(word.as_ref())).collect();
    quoted.join(" ")
}

fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_=+,./:%@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Args {
        Args::parse(text.split(' '))
    }

    #[test]
    fn makes_one_word_of_each_flag() {
        let args = parse("-run-pass a --run-pass=b -O=2 -mattr -xnack -vendor 3 -bias -1 -switch %s -o - -stats x");
        assert_eq!(
            args.words().join(" "),
            "-run-pass=a -run-pass=b -O2 -mattr=-xnack -vendor=3 -bias=-1 -switch %s -o=- -stats x"
        );
        assert_eq!(args.values("run-pass"), ["a", "b"]);
        assert_eq!([args.value("run-pass"), args.value("O"), args.value("switch")], [Some("b"), Some("2"), None]);
        assert!(args.has("switch"));
        assert!(!args.has("run"));
    }

    #[test]
    fn the_users_flags_replace_those_of_the_same_name() {
        let mut args = parse("-O2 -run-pass=a -run-pass=b -mcpu=x -stats");
        args.overlay(&parse("-O0 --run-pass c -run-pass d"));
        args.remove("stats");
        assert_eq!(args, parse("-mcpu=x -O0 -run-pass=c -run-pass=d"));
    }

    #[test]
    fn quotes_only_what_a_shell_would_misread() {
        assert_eq!(shell_words(["-a=+b,c", "p<q>", "it's", ""]), r"-a=+b,c 'p<q>' 'it'\''s' ''");
    }
}
