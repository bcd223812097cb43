//! What an agent's output and exit mean.

use std::ops::AddAssign;

use crate::wire::{enums, records, variants};

variants! {
    /// Something that the output says, or that the host must do. Stderr gives only `Other`.
    pub enum Event {
        /// A whole statement by the agent, with its own fence state.
        Message(String) as "message",
        /// A line of the agent's plain output, without its line end. Lines form one text.
        Line(String) as "line",
        /// A piece of a statement, which runs until an event of another kind.
        Fragment(String) as "fragment",
        /// The agent used a tool.
        ToolCall(ToolCall) as "tool-call",
        /// A tool answered.
        ToolResult(ToolResult) as "tool-result",
        /// More was consumed. A run's usage is the sum of these.
        Usage(Usage) as "usage",
        /// The id by which the conversation can be resumed.
        SessionId(String) as "session-id",
        /// Worth showing, but not the agent's own words.
        Other(String) as "other",
        /// Write these bytes to the program's open stdin.
        Send(Vec<u8>) as "send",
        /// Close the program's stdin.
        CloseStdin as "close-stdin",
        /// The runtime waits for [`Session::permit`](super::Session::permit).
        PermissionRequest(ToolCall) as "permission-request",
    }
}

enums! {
    /// Where output came from.
    pub enum Channel {
        /// Standard output.
        #[default]
        Stdout as "stdout",
        /// Standard error.
        Stderr as "stderr",
    }

    /// Why a run ended. None of these says that the work is right.
    pub enum OutcomeKind {
        /// The runtime finished its turn and exited with 0.
        Done as "done",
        /// A rate limit or quota stopped it.
        RateLimit as "rate-limit",
        /// It ran out of turns.
        TurnLimit as "turn-limit",
        /// Its credentials were refused.
        Auth as "auth",
        /// It reported another error, or exited with one.
        Failed as "failed",
        /// The host stopped it, or its output broke off.
        #[default]
        Other as "other",
    }
}

records! {
    /// A use of a tool, in terms that are the same for every runtime.
    pub struct ToolCall {
        /// Pairs the call with its result.
        pub id: String,
        /// The runtime's name for the tool.
        pub name: String,
        /// `shell`, `read`, `write` or `other`.
        pub kind: String,
        /// The command line of a shell call, with any `bash -lc` wrapper that the runtime shows.
        pub command: Option<String>,
        /// The files that it reads or writes.
        pub paths: Vec<String>,
        /// The folder that it runs in, if the runtime says.
        pub cwd: Option<String>,
    }

    /// What a tool gave back.
    pub struct ToolResult {
        /// The id of the call.
        pub call_id as "call-id": String,
        /// Its output.
        pub text: String,
        /// Whether it failed or was refused.
        pub failed: bool,
    }

    /// What a model consumed.
    #[derive(Copy)]
    pub struct Usage {
        /// All input, cached or not.
        pub input_tokens as "input-tokens": u64,
        /// The part of the input that came from a cache.
        pub cached_tokens as "cached-tokens": u64,
        /// All output, reasoning included.
        pub output_tokens as "output-tokens": u64,
        /// The price, if the runtime reports one.
        pub cost_usd as "cost-usd": Option<f64>,
    }

    /// How the program ended.
    #[derive(Copy)]
    pub struct Exit {
        /// Its exit code, unless a signal ended it.
        pub code: Option<i32>,
        /// The signal that ended it.
        pub signal: Option<i32>,
        /// Whether the host told it to stop.
        pub stopped: bool,
        /// When it ended.
        pub at: u64,
    }

    /// Why a run ended, with what is known about it.
    pub struct Outcome {
        /// The class.
        pub kind: OutcomeKind,
        /// The runtime's own error, or a sentence for people.
        pub detail: String,
        /// When a rate limit lifts.
        pub resets_at as "resets-at": Option<u64>,
        /// The turn limit that was reached.
        pub turn_limit as "turn-limit": Option<u32>,
    }

    /// The last words of a session.
    pub struct Ending {
        /// The events of unfinished lines, and any that the plugin held back.
        pub events: Vec<Event>,
        /// Why the run ended.
        pub outcome: Outcome,
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cost_usd = self.cost_usd.into_iter().chain(more.cost_usd).reduce(|a, b| a + b);
    }
}
