//! llc's flags, one word each, so that they can be looked up and replaced by name.

/// Flags whose value is the next word even when that starts with a dash or names a file.
const VALUED: &str = "o O I x mtriple march mcpu mtune mattr run-pass passes start-before start-after stop-before \
    stop-after filetype load load-pass-plugin debug-only print-before print-after filter-print-funcs target-abi \
    basic-block-sections exec-on-ir-change";
const VALUED_ENDINGS: [&str; 4] = ["-output", "-file", "-filename", "-dir"];
/// Flags that never take the next word.
const SWITCHES: &str = "global-isel fast-isel debug stats simplify-mir print-changed print-after-all print-before-all \
    verify-machineinstrs verify-coalescing verify-misched verify-regalloc verify-each save-stats time-trace";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Args {
    words: Vec<String>,
}

impl Args {
    pub fn parse(words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut args = Self::default();
        let mut words = words.into_iter().peekable();
        while let Some(word) = words.next() {
            let word = word.as_ref();
            let value = match split(word) {
                Some((name, None)) => words.next_if(|next| takes(name, next.as_ref())),
                _ => None,
            };
            match value {
                Some(value) => args.push(format!("{word}={}", value.as_ref())),
                None => args.push(word),
            }
        }
        args
    }

    pub fn has(&self, name: &str) -> bool {
        self.named(name).next().is_some()
    }

    /// The value of the last flag of this name, if it has one.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.named(name).last()?
    }

    pub fn values(&self, name: &str) -> Vec<&str> {
        self.named(name).flatten().collect()
    }

    pub fn remove(&mut self, name: &str) {
        self.words.retain(|word| split(word).is_none_or(|flag| flag.0 != name));
    }

    /// Adds one whole flag, such as `-mcpu=gfx900`.
    pub fn push(&mut self, word: impl AsRef<str>) {
        let word = word.as_ref();
        self.words.push(match split(word) {
            Some(("O", Some(level))) if level.len() == 1 => format!("-O{level}"),
            Some((name, Some(value))) => format!("-{name}={value}"),
            Some((name, None)) => format!("-{name}"),
            None => word.to_owned(),
        });
    }

    /// Adds the user's flags, in place of all those of the same name.
    pub fn overlay(&mut self, user: &Args) {
        self.words.retain(|word| split(word).is_none_or(|(name, _)| !user.has(name)));
        self.words.extend_from_slice(&user.words);
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    fn named(&self, name: &str) -> impl Iterator<Item = Option<&str>> {
        self.words.iter().filter_map(|word| split(word)).filter(move |flag| flag.0 == name).map(|flag| flag.1)
    }
}

/// The name and value of a flag. `None` for a word that is no flag.
pub(super) fn split(word: &str) -> Option<(&str, Option<&str>)> {
    let flag = word.strip_prefix('-')?.trim_start_matches('-');
    match flag.as_bytes() {
        [] => None,
        [b'O', _] | [b'I', _, ..] if flag.as_bytes()[1] != b'=' => Some((&flag[..1], Some(&flag[1..]))),
        _ => Some(flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)))),
    }
}

/// Whether `name` is among the space-separated `names`.
pub(super) fn listed(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// llc has thousands of flags but one positional word, its input. So any other bare word is a value.
fn takes(name: &str, next: &str) -> bool {
    if listed(VALUED, name) || VALUED_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
        return true;
    }
    let negative = next.starts_with('-') && next.parse::<f64>().is_ok();
    let input = next.starts_with(['@', '%']) || [".ll", ".mir", ".bc"].iter().any(|ending| next.ends_with(ending));
    !listed(SWITCHES, name) && !input && (negative || !next.starts_with('-'))
}

/// A command as it would be typed into a shell.
pub fn shell_words(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quote = |word: &str| {
        if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=+,./:%@".contains(c)) {
            word.to_owned()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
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
        assert!(args.has("switch") && !args.has("run"));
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
