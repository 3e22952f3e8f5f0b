//! What the screen asks of a panel, and of a popup that a panel opens.
//!
//! A frame has two steps. First everything is laid out, and may note what it will show, where, and how far it can
//! scroll. Then everything is drawn from that, through `&self`.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::hints::Hint;
use super::keys::Press;
use super::painter::Painter;
use crate::app::{Action, App, Direction};

/// Where a panel stands. Panels take their room in the order in which they are registered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dock {
    Hidden,
    /// This many rows.
    Top(u16),
    Bottom(u16),
    /// This many columns.
    Left(u16),
    /// All that the others have left.
    Rest,
}

/// On a low screen, the panels below the code make way for each other.
pub fn is_low(screen: Rect) -> bool {
    const LEAST_HEIGHT_FOR_ALL_PANELS: u16 = 30;
    screen.height < LEAST_HEIGHT_FOR_ALL_PANELS
}

/// What a panel made of an action.
pub enum Response {
    /// The action is another panel's.
    NotMine,
    Done,
    Open(Box<dyn Popup>),
}

impl Response {
    pub fn open(popup: impl Popup + 'static) -> Self {
        Self::Open(Box::new(popup))
    }
}

/// A part of the UI with its own state, keys and drawing. It lives as long as the screen.
pub trait Panel {
    fn act(&mut self, _action: Action, _app: &mut App) -> Response {
        Response::NotMine
    }

    /// Says what room it wants on a screen of this size.
    fn dock(&mut self, _screen: Rect, _app: &App, _painter: &Painter) -> Dock {
        Dock::Hidden
    }

    /// Is told the room that it got.
    fn lay_out(&mut self, _area: Rect, _app: &mut App, _painter: &Painter) {}

    fn draw(&self, _area: Rect, _buffer: &mut Buffer, _app: &App, _painter: &Painter) {}

    fn click(&mut self, _position: Position, _app: &mut App) {}

    /// The action that the wheel stands for over this panel. Without one, it scrolls the code.
    fn wheel_action(&self, _direction: Direction) -> Option<Action> {
        None
    }
}

/// A panel that takes no room of its own. Its keys open a popup, or move the view.
pub struct Undocked(pub fn(Action, &mut App) -> Response);

impl Panel for Undocked {
    fn act(&mut self, action: Action, app: &mut App) -> Response {
        (self.0)(action, app)
    }
}

/// Where a popup may draw.
#[derive(Clone, Copy)]
pub struct PopupRoom {
    /// All but the screen's first and last line.
    pub body: Rect,
    pub bottom_line: Rect,
}

/// What becomes of a popup after a key or a click.
pub enum Next {
    Stay,
    Close,
    Replace(Box<dyn Popup>),
}

/// What lies over the panels and takes all keys. At most one is open.
pub trait Popup {
    fn press(&mut self, press: Press, app: &mut App) -> Next;

    /// Its keys, for the bottom line.
    fn hints(&self, painter: &Painter) -> Vec<Hint>;

    fn lay_out(&mut self, room: PopupRoom, app: &App, painter: &Painter);

    fn draw(&self, buffer: &mut Buffer, painter: &Painter);

    /// Where the terminal's cursor is to blink.
    fn caret(&self) -> Option<Position> {
        None
    }

    fn scroll(&mut self, _rows: isize) {}

    fn click(&mut self, _position: Position, _app: &mut App) -> Next {
        Next::Close
    }
}
