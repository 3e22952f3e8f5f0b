//! The resources of a function over its pipeline, as a table and in words.

use super::{Text, Tone, counted, glyphs, shorten};
use crate::model::{Cost, Costs, CountChange, Drift, Measure, Pairing, Waves, stated_figures};
use crate::trace::{StageIdx, Timeline};

const MOST_PASS_WIDTH: usize = 26;

/// Something worth saying about one pass.
pub struct Remark {
    pub stage: StageIdx,
    pub text: String,
}

/// `4 waves for each SIMD, limited by 106 VGPRs; 96 leave room for more.`
pub fn outcome(costs: &Costs) -> Option<String> {
    let Waves { occupancy, doubt } = costs.stages.last()?.resources.waves?;
    let waves = counted(occupancy.waves as usize, "wave");
    let name = occupancy.limit.name;
    let limit = match occupancy.limit.amounts {
        Some((taken, enough)) => format!("{taken} {name}; {enough} leave room for more"),
        None => name.into(),
    };
    Some(match doubt {
        None => format!("{waves} for each SIMD, limited by {limit}."),
        Some(doubt) => format!("At most {waves} for each SIMD, limited by {limit}. There may be fewer: {doubt}."),
    })
}

/// In the order of their passes. There are none for a function that neither spills nor loses waves to registers.
pub fn remarks(timeline: &Timeline, costs: &Costs) -> Vec<Remark> {
    let mut remarks = Vec::new();
    let Some(last) = costs.stages.last() else { return remarks };
    let spilling = costs.spilling_passes();
    let worst = spilling.iter().max_by_key(|change| change.after.spills() - change.before.spills());
    let (file, end) = match (worst, costs.limiting_file()) {
        (Some(change), _) => (change.file, change.before.stage),
        (None, Some(file)) => (file, last.stage),
        (None, None) => return remarks,
    };
    if let Some(first) = costs.stages.iter().find(|cost| !cost.is_overstated && cost.count(file).is_some()) {
        let count = first.count(file).unwrap_or(0);
        let pass = timeline.stages[first.stage].label();
        let mut text = format!("After {pass}, the pressure is already {}.", counted(count as usize, file.name));
        if costs.stages[0].is_overstated {
            text += " Earlier figures overstate it, since a value and its copies all count.";
        }
        remarks.push(Remark { stage: first.stage, text });
    }
    remarks.extend(costs.lasting_rises(file, end).iter().map(|rise| of_rise(timeline, rise)));
    remarks.extend(spilling.iter().map(|change| of_spilling(timeline, change, last)));
    remarks.sort_by_key(|remark| remark.stage);
    remarks
}

fn of_rise(timeline: &Timeline, rise: &CountChange) -> Remark {
    let pass = timeline.stages[rise.after.stage].label();
    let name = rise.file.name;
    let (before, after) = rise.counts();
    let mut text = if rise.before.has_virtual_registers() && !rise.after.has_virtual_registers() {
        format!("Allocation, which {pass} writes out, takes {after} {name}s for a pressure of {before}")
    } else {
        format!("{pass} raises {name}s from {before} to {after}, and the rise lasts")
    };
    match rise.before.waves().zip(rise.after.waves()) {
        Some((before, after)) if after < before => text += &format!(". Waves fall from {before} to {after}."),
        _ => text += ".",
    }
    Remark { stage: rise.after.stage, text }
}

fn of_spilling(timeline: &Timeline, change: &CountChange, last: &Cost) -> Remark {
    let (before, after) = change.counts();
    let mut text = format!(
        "{} adds {} and {}, and {}s fall from {before} to {after}.",
        timeline.stages[change.after.stage].label(),
        counted((change.after.spills() - change.before.spills()) as usize, "spill"),
        counted(change.after.reloads().saturating_sub(change.before.reloads()) as usize, "reload"),
        change.file.name
    );
    if let Some(Waves { occupancy, .. }) = last.resources.waves
        && let Some(reason) = occupancy.required_by
        && occupancy.limit.is_of(change.file)
        && timeline.launch.is_some()
    {
        text += &format!(" It must leave room for {} waves: {reason}.", occupancy.waves);
    }
    Remark { stage: change.after.stage, text }
}

/// `names` are those of this run and the other.
pub fn drift_in_words(timeline: &Timeline, drift: &Drift, names: [&str; 2]) -> String {
    let (worse, better) = if drift.is_own_worse { (0, 1) } else { (1, 0) };
    format!(
        "{} is worse in {} from {} on: {} against {} there, and {} against {} in the end.",
        names[worse],
        drift.measure.name(),
        timeline.stages[drift.stage].label(),
        drift.there[worse],
        drift.there[better],
        drift.in_the_end[worse],
        drift.in_the_end[better]
    )
}

/// The run that a table sets beside this one.
#[derive(Clone, Copy)]
pub struct OtherRun<'a> {
    pub timeline: &'a Timeline,
    pub costs: &'a Costs,
    pub pairing: &'a Pairing,
}

struct Column {
    measure: Measure,
    head: String,
    /// Of one run's figure.
    digits: usize,
    /// What a full bar stands for. `None` if it has no bars.
    full_bar: Option<u32>,
}

pub struct Table {
    pub head: Text,
    pub rows: Vec<(StageIdx, Text)>,
}

/// It has a row for each stage that changes a figure or is `marked`, and one with llc's own figures.
pub fn table(timeline: &Timeline, costs: &Costs, other: Option<OtherRun>, marked: &[StageIdx]) -> Table {
    let columns = columns(costs, other.map(|other| other.costs));
    let labels = costs.stages.iter().map(|cost| timeline.stages[cost.stage].label().len());
    let pass_width = labels.max().unwrap_or(0).clamp("asm, as llc says".len(), MOST_PASS_WIDTH);
    let row = |name: &str, tone: Tone, figures: &[[Option<Figure>; 2]]| {
        let mut text = Text::new(tone, format!("{:pass_width$}", shorten(name, pass_width)));
        for (column, figures) in columns.iter().zip(figures) {
            text = column.cell(text, figures, tone, other.is_some());
        }
        text
    };

    let mut head = Text::new(Tone::Dim, format!("{:pass_width$}", "pass"));
    for column in &columns {
        head = head.and(Tone::Dim, format!("{:>1$}", column.head, column.width(other.is_some())));
    }
    let mut rows = Vec::new();
    let mut figures_above = Vec::new();
    for cost in &costs.stages {
        let theirs = other.and_then(|other| other.costs.at(*other.pairing.other.get(cost.stage)?));
        let figures: Vec<_> =
            columns.iter().map(|column| [Some(cost), theirs].map(|own| column.figure(own?))).collect();
        let is_marked = marked.contains(&cost.stage);
        if figures != figures_above || is_marked {
            let tone = if cost.is_overstated { Tone::Dim } else { Tone::Plain };
            let text = row(&timeline.stages[cost.stage].label(), tone, &figures);
            rows.push((cost.stage, if is_marked { text.and(Tone::Warning, " ←") } else { text }));
        }
        figures_above = figures;
    }
    if stated_figures(timeline).is_some() {
        let runs = [Some(timeline), other.map(|other| other.timeline)];
        let figures: Vec<_> = columns.iter().map(|column| runs.map(|own| column.stated(own?))).collect();
        rows.push((timeline.stages.last_idx(), row("asm, as llc says", Tone::Note, &figures)));
    }
    Table { head, rows }
}

fn columns(costs: &Costs, other: Option<&Costs>) -> Vec<Column> {
    let mut measures = vec![(Measure::Instructions, "instrs")];
    measures.extend(costs.files.iter().map(|&file| (Measure::Registers(file), file.key)));
    measures.extend([(Measure::Spills, "spills"), (Measure::Reloads, "reloads"), (Measure::Waves, "waves")]);
    let mut columns = Vec::new();
    for (measure, head) in measures {
        let all = costs.stages.iter().chain(other.into_iter().flat_map(|other| &other.stages));
        let Some(highest) = all.filter_map(|cost| measure.of(cost)).max().filter(|&highest| highest > 0) else {
            continue;
        };
        let has_bars = other.is_none() && costs.scarcest_file().is_some_and(|file| measure == Measure::Registers(file));
        // llc's own figure may have a digit more, and the waves a sign.
        let digits = (highest + 6).to_string().len() + usize::from(measure == Measure::Waves);
        let full_bar = if has_bars { Some(highest) } else { None };
        columns.push(Column { measure, head: head.into(), digits, full_bar });
    }
    columns
}

#[derive(Clone, PartialEq)]
struct Figure {
    count: u32,
    text: String,
}

impl Figure {
    fn of(count: u32) -> Self {
        Self { count, text: count.to_string() }
    }
}

impl Column {
    fn width(&self, has_other: bool) -> usize {
        let figures = if has_other { 2 * self.digits + 1 } else { self.digits };
        1 + self.head.len().max(figures + 2 * usize::from(self.full_bar.is_some()))
    }

    fn figure(&self, cost: &Cost) -> Option<Figure> {
        let figure = Figure::of(self.measure.of(cost)?);
        Some(if self.measure == Measure::Waves {
            Figure { text: cost.resources.waves?.figure(), ..figure }
        } else {
            figure
        })
    }

    fn stated(&self, timeline: &Timeline) -> Option<Figure> {
        let stated = stated_figures(timeline)?;
        match self.measure {
            Measure::Waves => stated.waves.map(Figure::of),
            Measure::Registers(file) => stated.of(file).map(Figure::of),
            _ => None,
        }
    }

    /// With another run it is `12/14`, and stands out where the two differ.
    fn cell(&self, row: Text, [own, theirs]: &[Option<Figure>; 2], tone: Tone, has_other: bool) -> Text {
        let text = |figure: &Option<Figure>| figure.as_ref().map_or(String::new(), |figure| figure.text.clone());
        let mut cell = format!("{:>1$}", text(own), self.digits);
        if let (Some(own), Some(highest)) = (own, self.full_bar) {
            cell = format!("{} {cell}", glyphs::level(own.count, highest));
        }
        if has_other && (own.is_some() || theirs.is_some()) {
            cell += &format!("/{:1$}", text(theirs), self.digits);
        }
        let differs = has_other && own != theirs && tone != Tone::Dim;
        row.and(if differs { Tone::Warning } else { tone }, format!("{cell:>0$}", self.width(has_other)))
    }
}
