//! `make picture`: the real program's screen, as SVG. Arguments: the file to write, `COLUMNSxROWS`, keys to press,
//! and then mirdbg's own.

#[expect(dead_code, reason = "this needs only the terminal")]
#[path = "../support/mod.rs"]
mod support;

use std::fmt::Write;

use support::pty::Pty;
use vt100::{Cell, Color};

const CELL: (usize, usize) = (9, 18);
const MARGIN: usize = 10;

fn hex(color: Color) -> String {
    let Color::Rgb(red, green, blue) = color else { panic!("the theme leaves {color:?} to the terminal") };
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn svg(rows: &[Vec<&Cell>]) -> String {
    let (width, height) = (rows[0].len() * CELL.0 + 2 * MARGIN, rows.len() * CELL.1 + 2 * MARGIN);
    let (mut boxes, mut texts, backdrop) = (String::new(), String::new(), rows[2][0].bgcolor());
    for (row, cells) in rows.iter().enumerate() {
        let (y, placed) =
            (MARGIN + row * CELL.1, (0..).map(|column| MARGIN + column * CELL.0).zip(cells).collect::<Vec<_>>());
        for run in placed.chunk_by(|a, b| a.1.bgcolor() == b.1.bgcolor()).filter(|run| run[0].1.bgcolor() != backdrop) {
            writeln!(
                boxes,
                r#"<rect x="{}" y="{y}" width="{}" height="{}" fill="{}"/>"#,
                run[0].0,
                run.len() * CELL.0,
                CELL.1,
                hex(run[0].1.bgcolor())
            )
            .unwrap();
        }
        let inked: Vec<_> = placed.into_iter().filter(|(_, cell)| !cell.contents().trim().is_empty()).collect();
        // Each glyph gets its own position, so that the grid holds in any font.
        for run in inked.chunk_by(|a, b| (a.1.fgcolor(), a.1.bold(), a.0 + CELL.0) == (b.1.fgcolor(), b.1.bold(), b.0))
        {
            let positions = run.iter().map(|(x, _)| x.to_string()).collect::<Vec<_>>().join(" ");
            let text = run
                .iter()
                .map(|(_, cell)| cell.contents())
                .collect::<String>()
                .replace('&', "&amp;")
                .replace('<', "&lt;");
            let weight = if run[0].1.bold() { r#" font-weight="bold""# } else { "" };
            writeln!(
                texts,
                r#"<text x="{positions}" y="{}" fill="{}"{weight}>{text}</text>"#,
                y + 14,
                hex(run[0].1.fgcolor())
            )
            .unwrap();
        }
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" font-size=\"15\" \
         font-family=\"'DejaVu Sans Mono',Menlo,Consolas,monospace\">\n<rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"{}\"/>\n{boxes}{texts}</svg>\n",
        hex(backdrop)
    )
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let [path, size, keys, own @ ..] = &args[..] else {
        panic!("usage: picture FILE.svg COLUMNSxROWS KEYS MIRDBG_ARGS…")
    };
    let (columns, rows) =
        size.split_once('x').map(|(columns, rows)| (columns.parse().unwrap(), rows.parse().unwrap())).unwrap();
    let mut pty = Pty::open((columns, rows), &own.iter().map(String::as_str).collect::<Vec<_>>());
    let screen = pty.settle().press(keys).settle().parser.screen();
    let cells: Vec<Vec<&Cell>> =
        (0..rows).map(|row| (0..columns).map(|column| screen.cell(row, column).unwrap()).collect()).collect();
    std::fs::write(path, svg(&cells)).unwrap();
}
