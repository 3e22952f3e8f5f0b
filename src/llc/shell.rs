//! Reads the shell syntax of a RUN line. Nothing here runs it.

use std::iter::Peekable;
use std::mem::take;
use std::str::Chars;

/// Where a stream goes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Sink {
    /// To the next command of the pipeline, if there is one.
    Pipe,
    #[default]
    Terminal,
    File(String),
}

#[derive(Debug)]
pub(super) struct Command {
    pub words: Vec<String>,
    pub stdin: Option<String>,
    pub stdout: Sink,
    pub stderr: Sink,
}

impl Default for Command {
    fn default() -> Self {
        Self { words: Vec::new(), stdin: None, stdout: Sink::Pipe, stderr: Sink::Terminal }
    }
}

#[derive(Default)]
pub(super) struct Script {
    /// No pipeline is empty.
    pub pipelines: Vec<Vec<Command>>,
    /// Why the line cannot be taken at its word.
    pub fault: Option<&'static str>,
}

pub(super) fn parse(text: &str) -> Script {
    let mut parser = Parser { chars: text.chars().peekable(), script: Script::default() };
    let mut pipeline = Vec::new();
    loop {
        let mut command = parser.command();
        let piped = match parser.chars.next() {
            Some(operator) => !parser.eat(operator) && operator == '|',
            None => false,
        };
        if piped && parser.eat('&') {
            command.stderr = command.stdout.clone();
        }
        if !command.words.is_empty() {
            pipeline.push(command);
        }
        let finished = parser.chars.peek().is_none();
        if (finished || !piped) && !pipeline.is_empty() {
            parser.script.pipelines.push(take(&mut pipeline));
        }
        if finished {
            return parser.script;
        }
    }
}

struct Parser<'a> {
    chars: Peekable<Chars<'a>>,
    script: Script,
}

impl Parser<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        self.chars.next_if_eq(&wanted).is_some()
    }

    fn skip_space(&mut self) {
        while self.chars.next_if(|c| c.is_whitespace()).is_some() {}
    }

    /// Reads up to the next `|`, `;` or `&`.
    fn command(&mut self) -> Command {
        let mut command = Command::default();
        loop {
            self.skip_space();
            let mut ahead = self.chars.clone();
            match (ahead.next(), ahead.next()) {
                (Some(stream @ ('1' | '2' | '&')), Some('>')) => {
                    self.chars = ahead;
                    self.redirect(&mut command, stream);
                }
                (Some('>'), _) => {
                    self.chars.next();
                    self.redirect(&mut command, '1');
                }
                (Some('<'), _) => {
                    self.chars.next();
                    command.stdin = Some(self.word());
                }
                (Some('('), _) => {
                    self.chars.next();
                    self.script.fault = Some("needs a shell for its `(…)`");
                }
                (None | Some('|' | ';' | '&'), _) => return command,
                _ => command.words.push(self.word()),
            }
        }
    }

    fn redirect(&mut self, command: &mut Command, stream: char) {
        self.eat('>');
        let (both, sink) = match (self.eat('&'), self.word()) {
            (true, word) if word == "1" => (false, command.stdout.clone()),
            (true, word) if word == "2" => (false, command.stderr.clone()),
            (ampersand, path) => (stream == '&' || ampersand, Sink::File(path)),
        };
        if both || stream == '1' {
            command.stdout = sink.clone();
        }
        if both || stream == '2' {
            command.stderr = sink;
        }
    }

    fn word(&mut self) -> String {
        self.skip_space();
        let mut word = String::new();
        let mut quote = None;
        while let Some(c) = self.chars.next_if(|&c| quote.is_some() || !(c.is_whitespace() || "|;&<>".contains(c))) {
            match (quote, c) {
                (None, '\'' | '"') => quote = Some(c),
                (Some(open), _) if open == c => quote = None,
                (None, '\\') => word.extend(self.chars.next()),
                (Some('"'), '\\') => word.push(self.chars.next_if(|&next| next == '"' || next == '\\').unwrap_or(c)),
                (None, '`' | '$') if c == '`' || self.chars.peek() == Some(&'(') => {
                    self.script.fault = Some("needs a shell to run a command within it");
                    word.push(c);
                }
                _ => word.push(c),
            }
        }
        if quote.is_some() {
            self.script.fault = Some("has a quote that is not closed");
        }
        word
    }
}
