//! The table of one value in each thread, from which the user picks a thread.

use super::{Subject, other_run_name};
use crate::app::{App, Choice, Item, List, ShownStep};
use crate::view::{NumberFormat, Text, Tone, in_thread};

/// For the words of a tuple. The inspector has room for more.
const MOST_CELL_WIDTH: usize = 48;

struct TableColumn {
    head: String,
    cells: Vec<String>,
}

pub(super) fn table(app: &App, shown: ShownStep) -> List {
    let threads = 0..shown.recording.threads;
    let exec = shown.recording.exec_around(shown.at.step).map_or(1, |[before, _]| before);
    let column = |head: &str, cell: &dyn Fn(usize) -> String| TableColumn {
        head: head.into(),
        cells: threads.clone().map(cell).collect(),
    };
    let mut columns = vec![
        column("thread", &|thread| thread.to_string()),
        column("exec", &|thread| (exec >> thread & 1).to_string()),
    ];
    let mut title = "threads".to_owned();
    let mut differing = 0;
    if let Some(Subject { name, reading, in_other_run }) = Subject::at_cursor(app) {
        title = format!("{name} in each thread");
        let chosen = app.debugger().format();
        for format in NumberFormat::ALL.into_iter().filter(|&format| reading.piece_count() == 1 || format == chosen) {
            columns.push(column(format.name(), &|thread| in_thread(&reading, thread, format, MOST_CELL_WIDTH)));
        }
        if let Some(other) = in_other_run {
            differing = reading.threads_differing_from(&other);
            let head = other_run_name(shown.at.pane);
            columns.push(column(head, &|thread| in_thread(&other, thread, chosen, MOST_CELL_WIDTH)));
        }
    }
    let row = |cell: &dyn Fn(&TableColumn) -> &str| {
        let padded = columns.iter().map(|column| {
            let width = column.cells.iter().chain([&column.head]).map(|own| own.chars().count()).max().unwrap_or(0);
            format!("{:>width$}", cell(column))
        });
        padded.collect::<Vec<_>>().join("  ")
    };
    let mut items = Vec::new();
    for thread in threads.clone() {
        let tone = if exec >> thread & 1 == 1 { Tone::Plain } else { Tone::Dim };
        let mark = if differing >> thread & 1 == 1 { " ≠" } else { "" };
        let text = Text::new(tone, row(&|column| &column.cells[thread])).and(Tone::Error, mark);
        items.push(Item::new(text, Choice::Thread(thread)).named(thread.to_string()));
    }
    let heads = vec![Text::new(Tone::Dim, row(&|column| &column.head))];
    List::new(title, items).under(heads).starting_on(app.debugger().thread())
}
