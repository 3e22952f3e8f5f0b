//! Reads the shell syntax of a RUN line. Nothing here runs it.

use std::iter::Peekable;
use std::str::Chars;

const REDIRECTS_AS_BASH: &str = "redirects a stream in a way that only bash knows";
pub(super) const EXPANDS_AS_BASH: &str = "has a `$` or a backquote, which only bash expands";

/// Where a stream goes.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Sink {
    /// To the next command of the pipeline, if there is one.
    Pipe,
    #[default]
    Terminal,
    File(String),
    /// `>> file`
    EndOfFile(String),
}

impl Sink {
    pub fn file(&self) -> Option<&str> {
        match self {
            Self::File(file) | Self::EndOfFile(file) => Some(file),
            Self::Pipe | Self::Terminal => None,
        }
    }
}

/// What stands before a pipeline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Joint {
    /// `;`, or the start of the line.
    Then,
    And,
    Or,
}

pub(super) struct Pipeline {
    pub joint: Joint,
    /// Never empty.
    pub commands: Vec<Command>,
}

#[derive(Clone, Debug)]
pub(super) struct Command {
    pub words: Vec<String>,
    pub stdin: Option<String>,
    pub stdout: Sink,
    pub stderr: Sink,
    /// bash would give the program other words than these.
    pub has_expansion: bool,
}

impl Default for Command {
    fn default() -> Self {
        Self { words: Vec::new(), stdin: None, stdout: Sink::Pipe, stderr: Sink::Terminal, has_expansion: false }
    }
}

impl Command {
    fn send(&mut self, streams: Streams, sink: Sink) {
        match streams {
            Streams::Stdout => self.stdout = sink,
            Streams::Stderr => self.stderr = sink,
            Streams::Both => {
                self.stdout = sink.clone();
                self.stderr = sink;
            }
        }
    }
}

#[derive(Default)]
pub(super) struct ParsedLine {
    pub pipelines: Vec<Pipeline>,
    /// Why the line cannot be taken at its word.
    pub fault: Option<&'static str>,
    /// Why its verdict cannot be told, though llc's flags can. lit runs a line in bash or in a shell of its own.
    pub doubt: Option<&'static str>,
}

pub(super) fn parse(text: &str) -> ParsedLine {
    let mut parser = Parser { chars: text.chars().peekable(), parsed: ParsedLine::default(), expansions: 0 };
    let mut joint = Some(Joint::Then);
    parser.skip_space();
    if parser.is_at_end() {
        return parser.parsed;
    }
    while let Some(own_joint) = joint {
        let commands = parser.pipeline();
        if !commands.is_empty() {
            parser.parsed.pipelines.push(Pipeline { joint: own_joint, commands });
        }
        joint = parser.joint();
    }
    parser.parsed
}

/// What a `>` redirects.
#[derive(Clone, Copy)]
enum Streams {
    Stdout,
    Stderr,
    Both,
}

struct Parser<'a> {
    chars: Peekable<Chars<'a>>,
    parsed: ParsedLine,
    /// How many `$NAME` and backquotes have been read.
    expansions: usize,
}

impl Parser<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        self.chars.next_if_eq(&wanted).is_some()
    }

    fn skip_space(&mut self) {
        while self.chars.next_if(|c| c.is_whitespace()).is_some() {}
    }

    fn is_at_end(&mut self) -> bool {
        self.chars.peek().is_none()
    }

    /// Reads up to the next `;`, `&`, `&&` or `||`.
    fn pipeline(&mut self) -> Vec<Command> {
        let mut pipeline = Vec::new();
        loop {
            let earlier_expansions = self.expansions;
            let mut command = self.command();
            command.has_expansion = self.expansions > earlier_expansions;
            let mut ahead = self.chars.clone();
            let is_piped = ahead.next() == Some('|') && ahead.next() != Some('|') && self.eat('|');
            // `|&` pipes both streams.
            if is_piped && self.eat('&') {
                self.parsed.doubt = Some("has `|&`, which only bash knows");
                command.stderr = command.stdout.clone();
            }
            if command.words.is_empty() {
                self.parsed.doubt = Some("has an operator without a command");
            } else {
                pipeline.push(command);
            }
            if !is_piped {
                return pipeline;
            }
        }
    }

    /// Reads the operator after a pipeline. `None` at the end of the line.
    fn joint(&mut self) -> Option<Joint> {
        match self.chars.next()? {
            '|' if self.eat('|') => Some(Joint::Or),
            '&' if self.eat('&') => Some(Joint::And),
            '&' => {
                self.parsed.doubt = Some("runs a command in the background");
                Some(Joint::Then)
            }
            _ => Some(Joint::Then),
        }
    }

    /// Reads up to the next `|`, `;` or `&`.
    fn command(&mut self) -> Command {
        let mut command = Command::default();
        loop {
            self.skip_space();
            if command.words.is_empty() && matches!(self.chars.peek(), Some('<' | '>')) {
                self.parsed.doubt = Some(REDIRECTS_AS_BASH);
            }
            if self.chars.peek() == Some(&'#') {
                self.parsed.doubt = Some("has a `#`, which only bash takes for a comment");
            }
            if let Some(streams) = self.redirection_operator() {
                self.redirect(&mut command, streams);
            } else if self.eat('<') {
                command.stdin = Some(self.word());
            } else if self.eat('(') {
                self.parsed.fault = Some("needs a shell for its `(…)`");
            } else if matches!(self.chars.peek(), None | Some('|' | ';' | '&')) {
                return command;
            } else {
                command.words.push(self.word());
            }
        }
    }

    /// Reads `>`, `1>`, `2>` or `&>`, if one comes next.
    fn redirection_operator(&mut self) -> Option<Streams> {
        if self.eat('>') {
            return Some(Streams::Stdout);
        }
        let mut ahead = self.chars.clone();
        let streams = match (ahead.next()?, ahead.next()?) {
            ('1', '>') => Streams::Stdout,
            ('2', '>') => Streams::Stderr,
            ('&', '>') => Streams::Both,
            _ => return None,
        };
        if matches!(streams, Streams::Stdout) {
            self.parsed.doubt = Some(REDIRECTS_AS_BASH);
        }
        self.chars = ahead;
        Some(streams)
    }

    fn redirect(&mut self, command: &mut Command, streams: Streams) {
        let appends = self.eat('>');
        let has_ampersand = self.eat('&');
        let word = self.word();
        let is_known_to_lit = match streams {
            Streams::Stdout => !has_ampersand || !(appends || word == "-" || word.parse::<u32>().is_ok()),
            Streams::Stderr => !has_ampersand || (word == "1" && !appends),
            Streams::Both => !has_ampersand && !appends,
        };
        if !is_known_to_lit {
            self.parsed.doubt = Some(REDIRECTS_AS_BASH);
        }
        // Each stream then has its own place in the file, and writes over the other's text.
        let other = if matches!(streams, Streams::Stdout) { &command.stderr } else { &command.stdout };
        if other.file() == Some(&word) && word != "/dev/null" {
            self.parsed.doubt = Some("opens one file for two streams");
        }
        match (has_ampersand, word.as_str()) {
            // `2>&1` and `>&2` join one stream to the other.
            (true, "1" | "2") => {
                let sink = if word == "1" { command.stdout.clone() } else { command.stderr.clone() };
                match streams {
                    Streams::Stdout => command.stdout = sink,
                    Streams::Stderr => command.stderr = sink,
                    // `&>&1` is no valid syntax.
                    Streams::Both => {}
                }
            }
            // `>& file` is `&> file`.
            (true, _) => command.send(Streams::Both, Sink::File(word)),
            (false, _) if appends => command.send(streams, Sink::EndOfFile(word)),
            (false, _) => command.send(streams, Sink::File(word)),
        }
    }

    fn word(&mut self) -> String {
        self.skip_space();
        let mut word = String::new();
        while let Some(c) = self.chars.next_if(|&c| !c.is_whitespace() && !"|;&<>".contains(c)) {
            match c {
                '\'' | '"' => self.quoted(c, &mut word),
                '\\' => word.extend(self.chars.next()),
                _ => {
                    if c == '`' || (c == '$' && self.chars.peek() == Some(&'(')) {
                        self.parsed.fault = Some("needs a shell to run a command within it");
                    }
                    self.note_expansion(c);
                    word.push(c);
                }
            }
        }
        word
    }

    /// `c` has just been read, outside single quotes.
    fn note_expansion(&mut self, c: char) {
        let starts_a_name = self.chars.peek().is_some_and(|&next| next.is_alphanumeric() || "_{(".contains(next));
        if c == '`' || (c == '$' && starts_a_name) {
            self.parsed.doubt = Some(EXPANDS_AS_BASH);
            self.expansions += 1;
        }
    }

    /// Reads past the closing `quote`.
    fn quoted(&mut self, quote: char, word: &mut String) {
        while let Some(c) = self.chars.next() {
            if c == quote {
                return;
            }
            if quote == '"'
                && c == '\\'
                && let Some(escaped) = self.chars.next_if(|&next| matches!(next, '"' | '\\' | '$'))
            {
                word.push(escaped);
            } else {
                if quote == '"' {
                    self.note_expansion(c);
                }
                word.push(c);
            }
        }
        self.parsed.fault = Some("has a quote that is not closed");
    }
}
