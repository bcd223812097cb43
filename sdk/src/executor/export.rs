//! Connects [`Executor`] and [`Session`] to the generated bindings.

use std::cell::RefCell;

use super::bindings::exports::wave::executor::adapter::{Guest, GuestSession};
use super::{
    Channel, Ending, Event, Executor, Exit, HookReply, LaunchPlan, LaunchRequest, Session,
    ToolCall, Verdict, feed,
};
use crate::Export;
use crate::host::report_panics;

impl<T: Executor> Guest for Export<T> {
    type Session = RefCell<T::Session>;

    fn launch(settings: String, request: LaunchRequest) -> Result<LaunchPlan, String> {
        crate::configure::<T>(&settings)?.launch(&request)
    }

    fn read_hook(payload: String) -> Result<ToolCall, String> {
        report_panics();
        T::read_hook(&payload)?.judgeable()
    }

    fn answer_hook(verdict: Verdict) -> HookReply {
        report_panics();
        T::answer_hook(verdict)
    }
}

impl<S: Session> GuestSession for RefCell<S> {
    fn new(handover: String) -> Self {
        report_panics();
        Self::new(S::new(&handover))
    }

    fn feed(&self, channel: Channel, lines: String) -> Vec<Event> {
        feed(&mut *self.borrow_mut(), channel, &lines)
    }

    fn permit(&self, call_id: String, verdict: Verdict) -> Vec<Event> {
        let mut events = Vec::new();
        self.borrow_mut().permit(&call_id, verdict, &mut events);
        events
    }

    fn finish(&self, exit: Exit) -> Ending {
        let mut events = Vec::new();
        let outcome = self.borrow_mut().finish(exit, &mut events);
        Ending { events, outcome }
    }
}
