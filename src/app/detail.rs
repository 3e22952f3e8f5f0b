//! What other stages tell about the instruction under the cursor.

use super::latest::{Latest, Ticket};
use super::{Job, Message, Queue};
use crate::model::{Anchor, RegisterOperand};

#[derive(Debug, Default)]
pub struct Detail {
    pub file_line: Option<usize>,
    /// What the register under the cursor was called before.
    pub earlier_name: Option<String>,
}

/// The detail for the cursor as it stands now. It is blank while that is being worked out.
#[derive(Default)]
pub struct CursorDetail {
    requests: Latest,
    detail: Detail,
}

impl CursorDetail {
    pub fn get(&self) -> &Detail {
        &self.detail
    }

    pub fn clear(&mut self) {
        self.requests.cancel();
        self.detail = Detail::default();
    }

    /// `None` if there can be nothing to tell.
    pub fn ask(&mut self, instr: Anchor, operand: Option<RegisterOperand>) -> Option<Job> {
        let is_on_physical_register = operand.as_ref().is_some_and(|operand| !operand.reg.is_virtual());
        if instr.timeline.source.is_none() && !is_on_physical_register {
            return None;
        }
        let ticket = self.requests.issue();
        let position = operand.map(|operand| operand.position);
        Some(Job::new(Queue::Query, "detail", move |reviewer, _| {
            let Anchor { timeline, place } = instr;
            let file_line = reviewer.model.file_line(&timeline, place);
            let earlier_name = position.and_then(|position| reviewer.model.earlier_name(&timeline, place, position));
            Message::Detail(ticket, Detail { file_line, earlier_name })
        }))
    }

    pub fn receive(&mut self, ticket: Ticket, detail: Detail) {
        if self.requests.accept(ticket) {
            self.detail = detail;
        }
    }
}
