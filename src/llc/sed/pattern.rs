//! Translates a POSIX regular expression, basic or extended, for fancy-regex. Each error names what is refused.

use super::script::{Text, UNFINISHED};

/// A basic expression writes these with a backslash, and an extended one without.
const OPERATORS: &str = "(){|+?";
/// These may mean something in one kind of expression or the other.
const SPECIAL: &str = "(){}|+?.*[]^$";
const CLASSES: [&str; 12] =
    ["alnum", "alpha", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "xdigit"];

#[derive(Default)]
pub struct Pattern {
    pub translated: String,
    pub ignores_case: bool,
    /// It has alternatives or a group with a count, so the first match that is found need not be the longest.
    pub has_choices: bool,
    /// For each group, whether it may match several times in one match.
    repeated_groups: Vec<bool>,
}

/// What stands before the next character. It decides what a `*` or `^` means.
#[derive(Clone, Copy, PartialEq)]
enum Previous {
    /// The start of the pattern, of a group or of an alternative.
    Start,
    Anchor,
    Character,
    /// With its position among the groups.
    Group(usize),
    Count,
}

struct Reader<'a, 'b> {
    text: &'a mut Text<'b>,
    delimiter: char,
    is_extended: bool,
    pattern: Pattern,
    previous: Previous,
    open_groups: Vec<usize>,
}

impl Pattern {
    /// Reads past the closing delimiter.
    pub fn read(text: &mut Text, delimiter: char, is_extended: bool) -> Result<Self, String> {
        let pattern = Self::default();
        let mut reader =
            Reader { text, delimiter, is_extended, pattern, previous: Previous::Start, open_groups: Vec::new() };
        loop {
            match reader.next()? {
                c if c == delimiter => break,
                '\\' => reader.escaped()?,
                c => reader.unescaped(c)?,
            }
        }
        if !reader.open_groups.is_empty() {
            return Err("a group that is not closed".into());
        }
        if reader.pattern.translated.is_empty() {
            return Err("an empty pattern".into());
        }
        Ok(reader.pattern)
    }

    /// Whether a replacement may use the group of this number.
    pub fn check_reference(&self, number: usize) -> Result<(), String> {
        if number > self.repeated_groups.len() {
            return Err(format!("`\\{number}` without such a group"));
        }
        // Which round such a group holds differs from one sed to another.
        if number > 0 && self.repeated_groups[number - 1] {
            return Err(format!("`\\{number}` for a group that repeats"));
        }
        Ok(())
    }
}

impl Reader<'_, '_> {
    fn next(&mut self) -> Result<char, String> {
        self.text.next().ok_or_else(|| UNFINISHED.into())
    }

    fn add(&mut self, translation: &str, kind: Previous) {
        self.pattern.translated += translation;
        self.previous = kind;
    }

    fn add_literal(&mut self, c: char) {
        self.add(&literal(c), Previous::Character);
    }

    fn unescaped(&mut self, c: char) -> Result<(), String> {
        let follows_nothing = matches!(self.previous, Previous::Start | Previous::Anchor);
        match c {
            '.' => self.add("(?s:.)", Previous::Character),
            '[' => self.bracket()?,
            '*' if self.is_extended || !follows_nothing => self.add_count("*")?,
            '^' if self.is_extended || self.previous == Previous::Start => self.add(r"\A", Previous::Anchor),
            '$' if self.is_extended || self.is_at_end_of_branch() => self.add(r"\z", Previous::Anchor),
            _ if self.is_extended && OPERATORS.contains(c) => self.operator(c)?,
            _ => self.add_literal(c),
        }
        Ok(())
    }

    /// In a basic expression.
    fn is_at_end_of_branch(&self) -> bool {
        let mut ahead = self.text.clone();
        match ahead.next() {
            Some('\\') => matches!(ahead.next(), Some(')' | '|')),
            next => next == Some(self.delimiter),
        }
    }

    /// Reads what follows a backslash.
    fn escaped(&mut self) -> Result<(), String> {
        match self.next()? {
            // Some seds then take it for itself, and others for the operator.
            c if c == self.delimiter && SPECIAL.contains(c) => return Err(format!("`\\{c}` where `{c}` delimits")),
            c if c == self.delimiter => self.add_literal(c),
            c if !self.is_extended && OPERATORS.contains(c) => self.operator(c)?,
            'n' => self.add_literal('\n'),
            't' => self.add_literal('\t'),
            's' => self.add("[[:space:]]", Previous::Character),
            'S' => self.add("[^[:space:]]", Previous::Character),
            'w' => self.add("[[:word:]]", Previous::Character),
            'W' => self.add("[^[:word:]]", Previous::Character),
            c @ ('b' | '<' | '>') => self.add(&format!("\\{c}"), Previous::Anchor),
            c if c.is_ascii_alphanumeric() || "`'".contains(c) => return Err(format!("`\\{c}` in a pattern")),
            c => self.add_literal(c),
        }
        Ok(())
    }

    fn operator(&mut self, c: char) -> Result<(), String> {
        match c {
            '(' => {
                self.open_groups.push(self.pattern.repeated_groups.len());
                self.pattern.repeated_groups.push(false);
                self.add("(", Previous::Start);
            }
            ')' => {
                let group = self.open_groups.pop().ok_or("the end of a group that was not opened")?;
                self.add(")", Previous::Group(group));
            }
            '|' => {
                self.pattern.has_choices = true;
                self.add("|", Previous::Start);
            }
            '{' => {
                let count = self.interval()?;
                self.add_count(&count)?;
            }
            _ => self.add_count(&c.to_string())?,
        }
        Ok(())
    }

    fn add_count(&mut self, count: &str) -> Result<(), String> {
        match self.previous {
            Previous::Character => {}
            Previous::Group(group) => {
                self.pattern.has_choices = true;
                if count != "?" {
                    // The later groups are those within it.
                    self.pattern.repeated_groups[group..].fill(true);
                }
            }
            Previous::Start | Previous::Anchor | Previous::Count => {
                return Err(format!("a `{count}` that follows no character or group"));
            }
        }
        self.add(count, Previous::Count);
        Ok(())
    }

    /// Reads the rest of `{2}`, `{2,}`, `{,3}` or `{2,3}`.
    fn interval(&mut self) -> Result<String, String> {
        const MALFORMED: &str = "a count in braces that is malformed or over 255";
        let mut bounds = String::new();
        while let Some(c) = self.text.next_if(|&c| c != self.delimiter && (c.is_ascii_digit() || c == ',')) {
            bounds.push(c);
        }
        let has_backslash = self.text.next_if_eq(&'\\').is_some();
        if has_backslash == self.is_extended || self.next()? != '}' {
            return Err(MALFORMED.into());
        }
        let (least, most) = bounds.split_once(',').unwrap_or((&bounds, &bounds));
        match (least.parse::<u8>(), most.parse::<u8>()) {
            (Ok(least), Ok(most)) if least <= most => Ok(format!("{{{least},{most}}}")),
            (Ok(least), Err(_)) if most.is_empty() => Ok(format!("{{{least},}}")),
            (Err(_), Ok(most)) if least.is_empty() => Ok(format!("{{0,{most}}}")),
            _ => Err(MALFORMED.into()),
        }
    }

    /// Reads the rest of `[^a-z[:digit:]]`. The delimiter is an ordinary character there.
    fn bracket(&mut self) -> Result<(), String> {
        let negation = if self.text.next_if_eq(&'^').is_some() { "^" } else { "" };
        if self.text.peek() == Some(&':') {
            return Err("a `[:`, which may be meant as `[[:`".into());
        }
        let mut members = String::new();
        loop {
            let c = self.next()?;
            if c == ']' && !members.is_empty() {
                break;
            }
            if c == '[' && self.text.next_if_eq(&':').is_some() {
                members += &self.class()?;
            } else {
                members += &self.character_or_range(c)?;
            }
            if self.is_before_range_end() {
                return Err("a range that starts at a class or another range".into());
            }
        }
        self.add(&format!("[{negation}{members}]"), Previous::Character);
        Ok(())
    }

    /// A `-` that stands last in its brackets is itself.
    fn is_before_range_end(&self) -> bool {
        let mut ahead = self.text.clone();
        ahead.next() == Some('-') && ahead.next() != Some(']')
    }

    fn character_or_range(&mut self, c: char) -> Result<String, String> {
        let first = self.bracketed_character(c)?;
        if !self.is_before_range_end() {
            return Ok(literal(first));
        }
        self.text.next();
        let written_last = self.next()?;
        let last = self.bracketed_character(written_last)?;
        if last < first {
            return Err("a range that runs backwards".into());
        }
        Ok(format!("{}-{}", literal(first), literal(last)))
    }

    /// In brackets a backslash is itself, though GNU sed reads `\t` and its like there too.
    fn bracketed_character(&mut self, c: char) -> Result<char, String> {
        match (c, self.text.peek().copied()) {
            ('[', Some(next @ ('.' | '=' | ':'))) => Err(format!("`[{next}` there")),
            ('\\', Some(next @ ('t' | 'n' | '\\'))) => {
                self.text.next();
                Ok(match next {
                    't' => '\t',
                    'n' => '\n',
                    _ => next,
                })
            }
            ('\\', Some(next)) if next.is_ascii_alphabetic() => Err(format!("`\\{next}` in brackets")),
            _ => Ok(c),
        }
    }

    /// Reads the rest of `[:digit:]`.
    fn class(&mut self) -> Result<String, String> {
        let mut name = String::new();
        while let Some(c) = self.text.next_if(char::is_ascii_lowercase) {
            name.push(c);
        }
        if !CLASSES.contains(&name.as_str()) || self.next()? != ':' || self.next()? != ']' {
            return Err(format!("the class `[:{name}`"));
        }
        Ok(format!("[:{name}:]"))
    }
}

/// By its number, so that it means nothing else wherever it stands.
fn literal(c: char) -> String {
    format!(r"\x{{{:x}}}", u32::from(c))
}
