//! Changes text in ways that mostly keep to the grammar, so that a mutant gets past the parser.

use std::ops::Range;

use fastrand::Rng;

/// The edges of widths, lane counts and integer types.
const NUMBERS: &str = "0 0 1 -1 -1 2 3 7 8 15 16 17 24 31 32 33 48 63 64 65 96 127 128 129 255 256 257 512 1023 1024 \
    2048 4096 32767 32768 65535 65536 1000000 16777216 536870912 2147483647 2147483648 -2147483648 4294967295 \
    4294967296 1152921504606846976 9223372036854775807 9223372036854775808 -9223372036854775808 \
    18446744073709551615 18446744073709551616 340282366920938463463374607431768211455";
const ODD_TEXT: &str =
    "é 😀 \u{301} \u{a0} \u{2028} \u{feff} \t \r \x1b[ \" ' \\ ( ) < > [ ] { } , : :: ; = % $ @ ! . - /*";
const TYPES: &str = "s0 s1 s7 s16 s33 s64 s65 s128 s256 s4096 s65535 s16777215 p0 p3 p5 p999 <2_x_s1> <3_x_s16> \
    <2_x_s64> <2_x_s128> <2_x_p0> <0_x_s32> <64_x_s8> <65535_x_s64> <vscale_x_2_x_s32>";

#[derive(Clone, Copy, PartialEq)]
enum WordKind {
    Opcode,
    Physical,
    Class,
    Subregister,
    Operand,
}

/// The words of one target.
#[derive(Default)]
pub struct Vocabulary {
    opcodes: Vec<String>,
    physical: Vec<String>,
    classes: Vec<String>,
    subregisters: Vec<String>,
    operands: Vec<String>,
    known: rustc_hash::FxHashSet<String>,
}

impl Vocabulary {
    pub fn learn(&mut self, text: &str) {
        for line in text.lines() {
            if opcode_of(line).is_none() || !self.known.insert(line.into()) {
                continue;
            }
            for word in words(line) {
                if let Some(kind) = kind_of(line, &word) {
                    self.add(kind, &line[word]);
                }
            }
            for operand in operands(line) {
                self.add(WordKind::Operand, &line[operand]);
            }
        }
    }

    pub fn learn_opcodes(&mut self, list: &str) {
        for name in list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace) {
            self.add(WordKind::Opcode, name);
        }
    }

    fn add(&mut self, kind: WordKind, word: &str) {
        let list = match kind {
            WordKind::Opcode => &mut self.opcodes,
            WordKind::Physical => &mut self.physical,
            WordKind::Class => &mut self.classes,
            WordKind::Subregister => &mut self.subregisters,
            WordKind::Operand => &mut self.operands,
        };
        if self.known.insert(word.into()) {
            list.push(word.into());
        }
    }

    /// One that starts or ends like `old` is likelier to take the same operands.
    fn opcode_like(&self, old: &str, rng: &mut Rng) -> &str {
        let likeness = |new: &&String| {
            let start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
            start + old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count()
        };
        let candidates = rng.usize(1..24);
        (0..candidates).map(|_| pick(&self.opcodes, rng)).max_by_key(likeness).unwrap()
    }
}

pub fn pick<'a, T>(items: &'a [T], rng: &mut Rng) -> &'a T {
    &items[rng.usize(..items.len())]
}

fn pick_word(list: &'static str, rng: &mut Rng) -> &'static str {
    rng.choice(list.split(' ').collect::<Vec<_>>()).unwrap()
}

/// Each longest run of such characters.
fn runs(line: &str, belongs: impl Fn(char) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, character) in line.char_indices().filter(|&(_, character)| belongs(character)) {
        match runs.last_mut() {
            Some(last) if last.end == at => last.end += character.len_utf8(),
            _ => runs.push(at..at + character.len_utf8()),
        }
    }
    runs
}

fn words(line: &str) -> Vec<Range<usize>> {
    runs(line, |character| character.is_ascii_alphanumeric() || character == '_')
}

fn opcode_span(line: &str) -> Option<Range<usize>> {
    if !line.contains("  ") || line.contains("fi#") || line.trim_start().starts_with([';', '-']) {
        return None;
    }
    let is_opcode = |span: &Range<usize>| line[span.clone()].starts_with(|first: char| first.is_ascii_uppercase());
    let span = words(line).into_iter().find(is_opcode)?;
    if line[..span.start].ends_with(' ') { Some(span) } else { None }
}

/// `None` unless the line is an instruction.
pub fn opcode_of(line: &str) -> Option<&str> {
    Some(&line[opcode_span(line)?])
}

/// Those behind the opcode. In a line without one, all that stands between commas.
fn operands(line: &str) -> Vec<Range<usize>> {
    let start = opcode_span(line).map_or(0, |opcode| opcode.end);
    let end = start + line[start..].find(" ::").unwrap_or(line.len() - start);
    let spans = runs(&line[start..end], |character| character != ',');
    spans.into_iter().map(|span| start + span.start..start + span.end).collect()
}

fn kind_of(line: &str, word: &Range<usize>) -> Option<WordKind> {
    let before = &line[..word.start];
    let sigil = before.rsplit(' ').next()?;
    let is_in_virtual = sigil.starts_with('%') && sigil[1..].starts_with(|first: char| first.is_ascii_digit());
    match before.chars().next_back()? {
        '$' => Some(WordKind::Physical),
        ':' if is_in_virtual => Some(WordKind::Class),
        '.' if is_in_virtual || sigil == "%subreg." => Some(WordKind::Subregister),
        ' ' if opcode_span(line).as_ref() == Some(word) => Some(WordKind::Opcode),
        _ => None,
    }
}

/// `None` if the line has nothing of the kind that was drawn.
fn try_to_change(line: &str, vocabulary: &Vocabulary, rng: &mut Rng) -> Option<String> {
    let replaced = |span: Range<usize>, new: &str| format!("{}{new}{}", &line[..span.start], &line[span.end..]);
    let numbers = runs(line, |character| character.is_ascii_digit());
    let pieces = if rng.u8(..4) == 0 { runs(line, |character| character != ' ') } else { operands(line) };
    let any_place = line.floor_char_boundary(rng.usize(..=line.len()));
    Some(match rng.u8(..24) {
        // Any digits: a width, an alignment, or the number of a block or a register.
        0..3 => replaced(rng.choice(numbers)?, pick_word(NUMBERS, rng)),
        3 => replaced(rng.choice(numbers)?, &rng.u8(..12).to_string()),
        // A number that stands by itself: an immediate, a size or an offset.
        4..9 => {
            let mut alone = runs(line, |character| character.is_ascii_digit() || character == '-');
            alone.retain(|span| line[..span.start].ends_with([' ', '=', '+']));
            replaced(rng.choice(alone)?, pick_word(NUMBERS, rng))
        }
        9..12 => replaced(opcode_span(line)?, vocabulary.opcode_like(opcode_of(line)?, rng)),
        12..15 => {
            let word = rng.choice(words(line))?;
            let others = match kind_of(line, &word)? {
                WordKind::Physical => &vocabulary.physical,
                WordKind::Class => &vocabulary.classes,
                WordKind::Subregister => &vocabulary.subregisters,
                WordKind::Opcode | WordKind::Operand => return None,
            };
            replaced(word, rng.choice(others)?)
        }
        // `%3` becomes `%3.sub1`.
        15 => {
            let number = rng.choice(numbers)?;
            if !line[..number.start].ends_with('%') {
                return None;
            }
            replaced(number.end..number.end, &format!(".{}", rng.choice(&vocabulary.subregisters)?))
        }
        // `(s32)` becomes `(<3 x s16>)`.
        16..18 => {
            let mut types = runs(line, |character| character != '(' && character != ')');
            types.retain(|span| line[..span.start].ends_with('(') && line[span.clone()].starts_with(['s', 'p', '<']));
            replaced(rng.choice(types)?, &pick_word(TYPES, rng).replace('_', " "))
        }
        18 => replaced(rng.choice(operands(line))?, pick::<String>(&vocabulary.operands, rng)),
        // Drops a piece with the comma or space before it, or all from there on.
        19 => {
            let piece = rng.choice(pieces)?;
            let start = line[..piece.start].strip_suffix([',', ' ']).map_or(piece.start, str::len);
            replaced(start..if rng.bool() { piece.end } else { line.len() }, "")
        }
        20 => {
            let piece = rng.choice(pieces)?;
            let copies = format!(",{}", &line[piece.clone()]).repeat(*pick(&[1, 1, 2, 70, 300], rng));
            replaced(piece.end..piece.end, &copies)
        }
        21 => {
            let (first, second) = (rng.choice(&pieces)?.clone(), rng.choice(&pieces)?.clone());
            let between = line.get(first.end..second.start)?;
            replaced(first.start..second.end, &format!("{}{between}{}", &line[second.clone()], &line[first.clone()]))
        }
        22 => replaced(any_place..any_place, &pick_word(ODD_TEXT, rng).repeat(*pick(&[1, 1, 1, 300], rng))),
        _ => line[..any_place].into(),
    })
}

pub fn mutated_line(line: &str, vocabulary: &Vocabulary, rng: &mut Rng) -> String {
    // A line may be empty, so the tries are counted.
    (0..20).find_map(|_| try_to_change(line, vocabulary, rng)).unwrap_or_default()
}

pub fn mutated(text: &str, vocabulary: &Vocabulary, rng: &mut Rng) -> String {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    for _ in 0..rng.usize(1..=4) {
        let (at, other) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
        match rng.u8(..12) {
            0 => lines[at].clear(),
            1 => lines.swap(at, other),
            2 => lines.insert(other, lines[at].clone()),
            _ => lines[at] = mutated_line(&lines[at], vocabulary, rng),
        }
    }
    lines.join("\n") + "\n"
}

/// The text as a file that may be in UTF-16, hold bytes that are no text, or end at any byte.
pub fn saved(text: &str, rng: &mut Rng) -> Vec<u8> {
    let mut bytes: Vec<u8> = match rng.u8(..16) {
        0 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        1 => text.replace('\n', "\r\n").into(),
        _ => text.into(),
    };
    let at = rng.usize(..bytes.len());
    match rng.u8(..8) {
        0 => bytes.truncate(at),
        1 => bytes[at] = rng.u8(..),
        _ => {}
    }
    bytes
}
