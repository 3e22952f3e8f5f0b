//! The parts of the screen that a theme colours.

use ratatui::style::Modifier;

use crate::analysis::Cell;
use crate::analysis::exec::Kind;
use crate::view::Tone;

/// Declares the enum and its names from one list, so that they cannot drift apart.
macro_rules! roles {
    ($($role:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Role {
            $($role,)*
        }

        impl Role {
            /// In order of declaration.
            pub const ALL: &[Role] = &[$(Role::$role,)*];

            /// The scope by which a `.tmTheme` file names this role.
            pub fn scope(self) -> &'static str {
                match self {
                    $(Role::$role => concat!("mirdbg.", $name),)*
                }
            }
        }
    };
}

roles! {
    Text = "text",
    Dim = "dim",
    Faded = "faded",
    Border = "border",
    BorderFocus = "border-focus",
    Title = "title",
    Bar = "bar",
    BarDim = "bar-dim",
    Key = "key",
    Cursor = "cursor",
    CursorOperand = "cursor-operand",
    Selection = "selection",
    Popup = "popup",
    Added = "added",
    Removed = "removed",
    Changed = "changed",
    Moved = "moved",
    AddedLine = "added-line",
    RemovedLine = "removed-line",
    ChangedOperand = "changed-operand",
    RemovedOperand = "removed-operand",
    FlagOperand = "flag-operand",
    Match = "match",
    Error = "error",
    Warning = "warning",
    Note = "note",
    Good = "good",
    ExecEntry = "exec-entry",
    ExecPartial = "exec-partial",
    ExecWhole = "exec-whole",
    ExecNone = "exec-none",
    ExecUnknown = "exec-unknown",
    Rail = "rail",
    Pressure = "pressure",
    LaneWritten = "lane-written",
    LaneRead = "lane-read",
    LaneLive = "lane-live",
    LaneDead = "lane-dead",
    LaneUndefined = "lane-undefined",
    Pin1 = "pin1",
    Pin2 = "pin2",
    Pin3 = "pin3",
    Pin4 = "pin4",
}

/// Which colours a role sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// Foreground and background: an area to draw on.
    Surface,
    /// Background only, so that syntax colours show through.
    Overlay,
    /// Foreground only.
    Ink,
}

impl Role {
    pub fn layer(self) -> Layer {
        use Role::*;
        match self {
            Text | Bar | BarDim | Popup => Layer::Surface,
            Cursor | CursorOperand | Selection | AddedLine | RemovedLine | ChangedOperand | RemovedOperand
            | FlagOperand | Match => Layer::Overlay,
            _ => Layer::Ink,
        }
    }

    /// What marks this role on a terminal that has no tints.
    pub fn emphasis(self) -> Modifier {
        use Role::*;
        match self {
            Cursor | Selection => Modifier::REVERSED,
            Match => Modifier::REVERSED | Modifier::BOLD | Modifier::UNDERLINED,
            CursorOperand | ChangedOperand | RemovedOperand => Modifier::BOLD | Modifier::UNDERLINED,
            FlagOperand => Modifier::UNDERLINED,
            AddedLine | BorderFocus | Title | Key | Error | Warning | LaneUndefined => Modifier::BOLD,
            RemovedLine | Dim | Faded | Border | BarDim | ExecEntry | LaneDead => Modifier::DIM,
            _ => Modifier::empty(),
        }
    }
}

/// The role of each kind of mark.
impl Role {
    pub fn of_tone(tone: Tone) -> Role {
        match tone {
            Tone::Plain | Tone::Code(_) => Role::Text,
            Tone::Dim => Role::Dim,
            Tone::Good => Role::Good,
            Tone::Note => Role::Note,
            Tone::Warning => Role::Warning,
            Tone::Error => Role::Error,
            Tone::Pin(colour) => Role::of_pin(colour),
        }
    }

    pub fn of_pin(colour: usize) -> Role {
        const PINS: [Role; 4] = [Role::Pin1, Role::Pin2, Role::Pin3, Role::Pin4];
        PINS[colour % PINS.len()]
    }

    /// For the sign of a change.
    pub fn of_sign(sign: char) -> Role {
        match sign {
            '+' => Role::Added,
            '-' => Role::Removed,
            '~' => Role::Changed,
            '↕' => Role::Moved,
            _ => Role::Dim,
        }
    }

    pub fn of_exec(kind: Kind) -> Role {
        match kind {
            Kind::Entry => Role::ExecEntry,
            Kind::Partial => Role::ExecPartial,
            Kind::None => Role::ExecNone,
            Kind::Unknown => Role::ExecUnknown,
            Kind::All | Kind::Constant(_) | Kind::Wqm | Kind::Other => Role::ExecWhole,
        }
    }

    pub fn of_cell(cell: Cell) -> Role {
        match cell {
            Cell::Written => Role::LaneWritten,
            Cell::Read | Cell::LastRead => Role::LaneRead,
            Cell::Live => Role::LaneLive,
            Cell::WrittenDead | Cell::Dead => Role::LaneDead,
            Cell::ReadUndefined | Cell::Undefined => Role::LaneUndefined,
        }
    }
}
