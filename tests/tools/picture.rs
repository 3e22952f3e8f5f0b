//! `make picture`: the real program's screen, as SVG. Arguments: the file to write, `COLUMNSxROWS`, keys to press,
//! and then mirdbg's own.

#[expect(dead_code, reason = "this needs only the terminal")]
#[path = "../support/mod.rs"]
mod support;

use std::fmt::Write;

use support::pty::Pty;
use vt100::{Cell, Color};

// In pixels.
const CELL_WIDTH: usize = 9;
const CELL_HEIGHT: usize = 18;
const BASELINE: usize = 14;
const MARGIN: usize = 10;

/// A cell of the screen, with its left edge.
#[derive(Clone, Copy)]
struct PlacedCell<'a> {
    x: usize,
    cell: &'a Cell,
}

fn hex(color: Color) -> String {
    let Color::Rgb(red, green, blue) = color else { panic!("the theme leaves {color:?} to the terminal") };
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// A rectangle for each run of cells whose background is not the backdrop.
fn write_backgrounds(svg: &mut String, row: &[PlacedCell], y: usize, backdrop: Color) {
    for run in row.chunk_by(|left, right| left.cell.bgcolor() == right.cell.bgcolor()) {
        let PlacedCell { x, cell } = run[0];
        if cell.bgcolor() == backdrop {
            continue;
        }
        let width = run.len() * CELL_WIDTH;
        let fill = hex(cell.bgcolor());
        writeln!(svg, r#"<rect x="{x}" y="{y}" width="{width}" height="{CELL_HEIGHT}" fill="{fill}"/>"#).unwrap();
    }
}

/// A text for each run of glyphs in one style. Each glyph gets its own position, so that the grid holds in any font.
fn write_glyphs(svg: &mut String, row: &[PlacedCell], y: usize) {
    let glyphs: Vec<PlacedCell> =
        row.iter().copied().filter(|placed| !placed.cell.contents().trim().is_empty()).collect();
    let continues = |left: &PlacedCell, right: &PlacedCell| {
        left.x + CELL_WIDTH == right.x
            && left.cell.fgcolor() == right.cell.fgcolor()
            && left.cell.bold() == right.cell.bold()
    };
    for run in glyphs.chunk_by(continues) {
        let positions: Vec<String> = run.iter().map(|placed| placed.x.to_string()).collect();
        let positions = positions.join(" ");
        let text: String = run.iter().map(|placed| placed.cell.contents()).collect();
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        let fill = hex(run[0].cell.fgcolor());
        let weight = if run[0].cell.bold() { r#" font-weight="bold""# } else { "" };
        let baseline = y + BASELINE;
        writeln!(svg, r#"<text x="{positions}" y="{baseline}" fill="{fill}"{weight}>{text}</text>"#).unwrap();
    }
}

fn svg(rows: &[Vec<PlacedCell>]) -> String {
    let width = rows[0].len() * CELL_WIDTH + 2 * MARGIN;
    let height = rows.len() * CELL_HEIGHT + 2 * MARGIN;
    // A cell of a pane's border, below the top bar.
    let backdrop = rows[2][0].cell.bgcolor();
    let mut backgrounds = String::new();
    let mut glyphs = String::new();
    for (index, row) in rows.iter().enumerate() {
        let y = MARGIN + index * CELL_HEIGHT;
        write_backgrounds(&mut backgrounds, row, y, backdrop);
        write_glyphs(&mut glyphs, row, y);
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-size=\"15\" font-family=\"'DejaVu Sans Mono',Menlo,Consolas,monospace\">\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"{}\"/>\n\
         {backgrounds}{glyphs}</svg>\n",
        hex(backdrop)
    )
}

fn main() {
    // `cargo bench` adds a flag of its own.
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let [path, size, keys, mirdbg_args @ ..] = &args[..] else {
        panic!("usage: picture FILE.svg COLUMNSxROWS KEYS MIRDBG_ARGS…")
    };
    let (columns, rows) = size.split_once('x').expect("the size is COLUMNSxROWS");
    let columns: u16 = columns.parse().unwrap();
    let rows: u16 = rows.parse().unwrap();

    let mut pty = Pty::open((columns, rows), mirdbg_args);
    let screen = pty.settle().press(keys).settle().parser.screen();
    let mut cells = Vec::new();
    for row in 0..rows {
        let place = |column: u16| PlacedCell {
            x: MARGIN + usize::from(column) * CELL_WIDTH,
            cell: screen.cell(row, column).unwrap(),
        };
        cells.push((0..columns).map(place).collect());
    }
    std::fs::write(path, svg(&cells)).unwrap();
}
