//! Just enough reading of llc's text to cut a log into dumps and to edit those. It shares nothing with mirdbg's parser.

#[derive(Clone)]
pub struct Dump {
    pub function: String,
    /// From the banner to `# End machine code`.
    pub lines: Vec<String>,
}

impl Dump {
    pub fn text(&self) -> String {
        self.lines.join("\n") + "\n"
    }

    /// The name in `*** IR Dump After Title (name) … ***`.
    pub fn pass(&self) -> &str {
        let banner = &self.lines[0];
        match banner.rsplit_once('(') {
            Some((_, rest)) => rest.split(')').next().unwrap(),
            None => banner,
        }
    }
}

/// The dumps of MIR in a log, less their slot indexes.
pub fn dumps(log: &str) -> Vec<Dump> {
    let mut dumps = Vec::new();
    let mut lines: Vec<String> = Vec::new();
    for line in log.lines() {
        if line.contains("*** IR Dump After") {
            lines = vec![line.into()];
        } else if !lines.is_empty() {
            lines.push(without_slot_index(line).into());
            if let Some(name) = line.strip_prefix("# End machine code for function ") {
                let function = name.strip_suffix('.').unwrap_or(name).into();
                dumps.push(Dump { function, lines: std::mem::take(&mut lines) });
            }
        }
    }
    dumps
}

fn without_slot_index(line: &str) -> &str {
    match line.split_once('\t') {
        Some((index, rest)) if index.trim_end_matches('B').chars().all(|symbol| symbol.is_ascii_digit()) => rest,
        _ => line,
    }
}

/// One line of a block, by its words.
pub struct Instruction<'a> {
    /// Joined by spaces, these give the line again.
    pub words: Vec<&'a str>,
    /// The position of the opcode in `words`.
    pub opcode_at: usize,
}

impl<'a> Instruction<'a> {
    /// `None` for a line that is no instruction. It cannot tell the lines above a function's first block from those.
    pub fn parse(line: &'a str) -> Option<Self> {
        let code = line.trim_start();
        let is_other = ["successors:", "liveins:", ";", "}"].iter().any(|start| code.starts_with(start));
        if is_other || !line.starts_with("  ") {
            return None;
        }
        let words: Vec<&str> = line.split(' ').collect();
        // Flags such as `dead` and `nsw` are in lower case, and a register starts with a sign. Thumb has `tBX_RET`.
        let is_opcode = |word: &&str| word.starts_with(char::is_alphabetic) && word.contains(char::is_uppercase);
        let opcode_at = words.iter().position(is_opcode)?;
        Some(Self { words, opcode_at })
    }

    pub fn opcode(&self) -> &'a str {
        self.words[self.opcode_at]
    }

    /// The first register before the `=`.
    pub fn result(&self) -> Option<&'a str> {
        let register = self.words[..self.opcode_at].iter().find(|word| word.starts_with(['%', '$']))?;
        Some(register.trim_end_matches(','))
    }

    /// The words of the explicit operands after the opcode, without their commas, each with its position.
    pub fn sources(&self) -> Vec<(usize, &'a str)> {
        let mut sources = Vec::new();
        for (position, word) in self.words.iter().enumerate().skip(self.opcode_at + 1) {
            if word.starts_with("implicit") || *word == "::" {
                break;
            }
            sources.push((position, word.trim_end_matches(',')));
        }
        sources
    }

    /// The line with other words at some positions. Their commas stay.
    pub fn with(&self, replacements: &[(usize, &str)]) -> String {
        let mut words: Vec<String> = self.words.iter().map(|word| word.to_string()).collect();
        for &(position, word) in replacements {
            let comma = if words[position].ends_with(',') { "," } else { "" };
            words[position] = format!("{word}{comma}");
        }
        words.join(" ")
    }
}
