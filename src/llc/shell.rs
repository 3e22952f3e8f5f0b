//! Reads the shell syntax of a RUN line. Nothing here runs it.

use std::iter::Peekable;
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
pub(super) struct Script {
    /// No pipeline is empty.
    pub pipelines: Vec<Vec<Command>>,
    /// Why the line cannot be taken at its word.
    pub fault: Option<&'static str>,
}

pub(super) fn parse(text: &str) -> Script {
    let mut parser = Parser { chars: text.chars().peekable(), script: Script::default() };
    while !parser.is_at_end() {
        let pipeline = parser.pipeline();
        if !pipeline.is_empty() {
            parser.script.pipelines.push(pipeline);
        }
    }
    parser.script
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
    script: Script,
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

    /// Reads past the next `;`, `&`, `&&` or `||`.
    fn pipeline(&mut self) -> Vec<Command> {
        let mut pipeline = Vec::new();
        loop {
            let mut command = self.command();
            let is_piped = self.operator_is_pipe();
            // `|&` pipes both streams.
            if is_piped && self.eat('&') {
                command.stderr = command.stdout.clone();
            }
            if !command.words.is_empty() {
                pipeline.push(command);
            }
            if !is_piped {
                return pipeline;
            }
        }
    }

    /// Reads the operator after a command, if there is one.
    fn operator_is_pipe(&mut self) -> bool {
        let Some(operator) = self.chars.next() else { return false };
        let is_doubled = self.eat(operator);
        operator == '|' && !is_doubled
    }

    /// Reads up to the next `|`, `;` or `&`.
    fn command(&mut self) -> Command {
        let mut command = Command::default();
        loop {
            self.skip_space();
            if let Some(streams) = self.redirection_operator() {
                self.redirect(&mut command, streams);
            } else if self.eat('<') {
                command.stdin = Some(self.word());
            } else if self.eat('(') {
                self.script.fault = Some("needs a shell for its `(…)`");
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
        self.chars = ahead;
        Some(streams)
    }

    fn redirect(&mut self, command: &mut Command, streams: Streams) {
        // Appending with `>>` leads to the same place.
        self.eat('>');
        let has_ampersand = self.eat('&');
        let word = self.word();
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
                        self.script.fault = Some("needs a shell to run a command within it");
                    }
                    word.push(c);
                }
            }
        }
        word
    }

    /// Reads past the closing `quote`.
    fn quoted(&mut self, quote: char, word: &mut String) {
        while let Some(c) = self.chars.next() {
            if c == quote {
                return;
            }
            if quote == '"'
                && c == '\\'
                && let Some(escaped) = self.chars.next_if(|&next| next == '"' || next == '\\')
            {
                word.push(escaped);
            } else {
                word.push(c);
            }
        }
        self.script.fault = Some("has a quote that is not closed");
    }
}
