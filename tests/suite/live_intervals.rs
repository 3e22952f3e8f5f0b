//! Reads what `print<live-intervals>` prints.

/// LLVM's slot index: an instruction, and a moment within it.
#[derive(PartialEq, PartialOrd)]
struct SlotIndex {
    instruction: u64,
    moment: Moment,
}

#[derive(PartialEq, PartialOrd)]
enum Moment {
    Block,
    EarlyClobber,
    Register,
    Dead,
}

impl SlotIndex {
    /// Reads `16r`.
    fn parse(text: &str) -> Self {
        let (number, letter) = text.split_at(text.len() - 1);
        let moment = match letter {
            "B" => Moment::Block,
            "e" => Moment::EarlyClobber,
            "r" => Moment::Register,
            "d" => Moment::Dead,
            _ => panic!("`{text}` is no slot index"),
        };
        Self { instruction: number.parse().unwrap(), moment }
    }
}

/// Whether one of the `[16r,48B:0)` segments in `text` covers the point just after an instruction.
pub fn covers(text: &str, instruction: u64) -> bool {
    let just_after = SlotIndex { instruction, moment: Moment::Dead };
    text.split('[').skip(1).any(|segment| {
        let (bounds, _value_number) = segment.split_once(':').unwrap();
        let (start, end) = bounds.split_once(',').unwrap();
        (SlotIndex::parse(start)..SlotIndex::parse(end)).contains(&just_after)
    })
}

/// The slot number of each instruction in `16B<tab>  %0 = …` lines. Those inside a bundle have none.
pub fn slot_numbers(code: &str) -> Vec<Option<u64>> {
    let mut numbers = Vec::new();
    for line in code.lines() {
        let Some((slot, text)) = line.split_once('\t') else { continue };
        if text.starts_with("  ") && !text.contains("successors:") && !text.contains("liveins:") {
            numbers.push(slot.trim_end_matches('B').parse().ok());
        }
    }
    numbers
}
