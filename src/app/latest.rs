//! Drops the answers to questions that have since been asked anew.

/// Goes out with a request, and comes back with its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket(u64);

impl Ticket {
    pub fn is_first(self) -> bool {
        self.0 == 1
    }
}

/// A series of requests of which only the latest counts.
#[derive(Debug, Default)]
pub struct Latest {
    issued: u64,
    is_awaited: bool,
}

impl Latest {
    /// Makes all earlier tickets stale.
    pub fn issue(&mut self) -> Ticket {
        self.issued += 1;
        self.is_awaited = true;
        self.current()
    }

    /// Makes all tickets stale, and awaits none.
    pub fn cancel(&mut self) {
        self.issued += 1;
        self.is_awaited = false;
    }

    pub fn current(&self) -> Ticket {
        Ticket(self.issued)
    }

    /// Says whether a result is to be used. A request may have several, as a load has.
    pub fn accept(&mut self, ticket: Ticket) -> bool {
        if ticket != self.current() {
            tracing::debug!(?ticket, current = self.issued, "dropping a stale result");
            return false;
        }
        self.is_awaited = false;
        true
    }

    /// Whether the latest request has had no result yet.
    pub fn is_awaited(&self) -> bool {
        self.is_awaited
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_ticket_ends_the_wait() {
        let mut latest = Latest::default();
        let old = latest.issue();
        let new = latest.issue();
        assert!(!latest.accept(old));
        assert!(latest.is_awaited());
        assert!(latest.accept(new));
        assert!(!latest.is_awaited());
    }

    #[test]
    fn cancelling_ends_the_wait_and_refuses_the_result() {
        let mut latest = Latest::default();
        let ticket = latest.issue();
        latest.cancel();
        assert!(!latest.is_awaited());
        assert!(!latest.accept(ticket));
    }
}
