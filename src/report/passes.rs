//! `mirdbg passes`: each function's stages, with size of change and register pressure.

use std::io::{self, Write};

use serde::Serialize;

use super::output::{BOLD, DIM, RED};
use super::{Output, Selection};
use crate::analysis::{Pressure, SpillCounts};
use crate::diff::Summary;
use crate::model::{self, Digest, Model, Waves};
use crate::target::RegisterFile;
use crate::trace::{Diagnostic, Form, StageIdx, Timeline};
use crate::view::costs::{outcome, remarks};

/// A list this short is the few passes that a test names, and each is of interest.
const MOST_STAGES_LISTED_WHOLE: usize = 4;
const MOST_FILES_LISTED_WHOLE: usize = 3;
const LEAST_PASS_WIDTH: usize = 16;
const CHANGE_WIDTH: usize = 24;

#[derive(Serialize)]
struct Fields<'a> {
    changed: bool,
    form: Form,
    title: &'a str,
    changes: Option<Summary>,
    peak: Option<Pressure>,
    resources: Option<Resources>,
}

#[derive(Serialize)]
pub(super) struct Resources {
    instructions: u32,
    spills: Option<u32>,
    reloads: Option<u32>,
    /// On AMDGPU only.
    #[serde(flatten)]
    registers: Option<Registers>,
}

#[derive(Serialize)]
struct Registers {
    vgprs: Option<u32>,
    sgprs: Option<u32>,
    agprs: Option<u32>,
    occupancy: Option<u32>,
    limited_by: Option<&'static str>,
    /// The most of what `limited_by` names that would leave room for more waves.
    next_wave_at: Option<u32>,
}

impl Resources {
    pub(super) fn of(own: model::Resources) -> Self {
        let files = own.registers.map(|registers| registers.by_file()).unwrap_or_default();
        let count = |rank: usize| files.get(rank).map(|&(_, count)| count);
        let occupancy = own.waves.and_then(Waves::exact);
        let registers = Registers {
            vgprs: count(0),
            sgprs: count(1),
            agprs: count(2),
            occupancy: occupancy.map(|occupancy| occupancy.waves),
            limited_by: occupancy.map(|occupancy| occupancy.limit.key),
            next_wave_at: occupancy.and_then(|occupancy| occupancy.limit.amounts).map(|(_, enough)| enough),
        };
        Self {
            instructions: own.instructions,
            spills: own.spills.map(|counts| counts.spills),
            reloads: own.spills.map(|counts| counts.reloads),
            registers: if own.has_waves { Some(registers) } else { None },
        }
    }
}

/// The figures that one function's table has.
struct Columns {
    pass_width: usize,
    files: Vec<&'static RegisterFile>,
    has_spills: bool,
    has_waves: bool,
}

pub fn passes(
    out: &mut Output<impl Write>,
    model: &Model,
    selection: &Selection,
    with_unchanged: bool,
) -> io::Result<()> {
    for selected in &selection.functions {
        let timeline = &*selected.timeline;
        let stages: Vec<StageIdx> = match selected.named_stage {
            Some(stage) => vec![stage],
            None => timeline.stages.indices().collect(),
        };
        if out.json {
            for stage in stages {
                write_record(out, model, timeline, stage)?;
            }
        } else {
            write_table(out, model, timeline, &stages, with_unchanged)?;
        }
    }
    Ok(())
}

fn write_record(
    out: &mut Output<impl Write>,
    model: &Model,
    timeline: &Timeline,
    position: StageIdx,
) -> io::Result<()> {
    let stage = &timeline.stages[position];
    let digest = model.digest(timeline, position);
    let fields = Fields {
        changed: stage.changed,
        form: stage.form,
        title: &stage.pass.title,
        changes: digest.summary,
        peak: digest.peak,
        resources: digest.resources.map(Resources::of),
    };
    out.record(timeline, position, fields)
}

fn write_table(
    out: &mut Output<impl Write>,
    model: &Model,
    timeline: &Timeline,
    stages: &[StageIdx],
    with_unchanged: bool,
) -> io::Result<()> {
    let lists_all = with_unchanged || stages.len() <= MOST_STAGES_LISTED_WHOLE;
    let is_listed = |stage: StageIdx| {
        lists_all || timeline.stages[stage].changed || diagnostics_at(timeline, stage).next().is_some()
    };
    let mut pass_width = LEAST_PASS_WIDTH;
    for &stage in stages {
        if is_listed(stage) {
            pass_width = pass_width.max(timeline.stages[stage].label().len());
        }
    }
    let digests: Vec<Digest> = stages.iter().map(|&stage| model.digest(timeline, stage)).collect();
    let peaks = || digests.iter().filter_map(|digest| digest.peak);
    let mut files: Vec<_> = peaks().take(1).flat_map(Pressure::by_file).map(|(file, _)| file).collect();
    // X86 has five, and few functions use more than two.
    if files.len() > MOST_FILES_LISTED_WHOLE {
        files.retain(|file| !file.is_rare || peaks().any(|peak| peak.of(file) > 0));
    }
    let has_spills = digests.iter().any(|digest| digest.spills() != SpillCounts::default());
    let mut headings: String = files.iter().map(|file| format!("{:>6}", file.key)).collect();
    if has_spills {
        headings += "  spills reloads";
    }
    let has_waves = digests.iter().any(|digest| digest.waves().is_some());
    if has_waves {
        headings += "  waves";
    }
    let columns = Columns { pass_width, files, has_spills, has_waves };

    out.painted_line(BOLD, format!("@{}", timeline.display_name()))?;
    out.painted_line(DIM, format!("stage  {:pass_width$}  {:CHANGE_WIDTH$}{headings}", "pass", "change"))?;
    // Each group is one listed stage, or a run of those that are not.
    for group in stages.chunk_by(|&stage, &next| !is_listed(stage) && !is_listed(next)) {
        if is_listed(group[0]) {
            write_row(out, model, timeline, group[0], &columns)?;
        } else {
            out.painted_line(DIM, format!("       · {} unchanged", group.len()))?;
        }
    }
    if stages.len() == timeline.stages.len() {
        let costs = model.costs(timeline);
        for sentence in outcome(&costs).into_iter().chain(remarks(timeline, &costs).into_iter().map(|own| own.text)) {
            out.line(format!("       {sentence}"))?;
        }
    }
    out.line("")
}

fn write_row(
    out: &mut Output<impl Write>,
    model: &Model,
    timeline: &Timeline,
    position: StageIdx,
    columns: &Columns,
) -> io::Result<()> {
    let stage = &timeline.stages[position];
    let digest = model.digest(timeline, position);
    let change = if stage.changed { digest.summary.unwrap_or_default().to_string() } else { "unchanged".into() };
    let mut figures = String::new();
    if let Some(peak) = digest.peak {
        figures.extend(columns.files.iter().map(|file| format!("{:6}", peak.of(file))));
        if columns.has_spills {
            figures += &format!("{:8}{:8}", digest.spills().spills, digest.spills().reloads);
        }
        if columns.has_waves {
            figures += &format!("{:>7}", digest.waves().map_or("?".into(), Waves::figure));
        }
    }
    let pass_width = columns.pass_width;
    out.line(format!("{:5}  {:pass_width$}  {change:CHANGE_WIDTH$}{figures}", position.index(), stage.label()))?;
    for diagnostic in diagnostics_at(timeline, position) {
        out.painted_line(RED, format!("       ✗ llc: {}", diagnostic.message))?;
    }
    Ok(())
}

fn diagnostics_at(timeline: &Timeline, stage: StageIdx) -> impl Iterator<Item = &Diagnostic> {
    timeline.diagnostics.iter().filter(move |diagnostic| diagnostic.stage == stage)
}
