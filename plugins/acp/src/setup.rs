//! The requests that lead up to the prompt.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const PROTOCOL_VERSION: u64 = 1;

/// What the launch plan hands over to the session.
#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Brief {
    pub(crate) prompt: String,
    pub(crate) cwd: String,
    pub(crate) folders: Vec<String>,
    pub(crate) mcp_servers: Vec<Value>,
    pub(crate) earlier_session: Option<String>,
    /// What that session has cost, in dollars.
    pub(crate) earlier_cost: f64,
    pub(crate) model: Option<String>,
    pub(crate) mode: Option<String>,
    pub(crate) auth_method: Option<String>,
}

/// A request of ours. Only one is open at a time.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step {
    Initialize,
    Authenticate,
    New,
    Load,
    /// Like `Load`, with no replay of the conversation.
    Resume,
    SetOption,
    SetMode,
    SetModel,
    Prompt,
}

impl Step {
    pub(crate) fn method(self) -> &'static str {
        match self {
            Self::Initialize => "initialize",
            Self::Authenticate => "authenticate",
            Self::New => "session/new",
            Self::Load => "session/load",
            Self::Resume => "session/resume",
            Self::SetOption => "session/set_config_option",
            Self::SetMode => "session/set_mode",
            Self::SetModel => "session/set_model",
            Self::Prompt => "session/prompt",
        }
    }
}

/// A step and its parameters.
pub(crate) type Request = (Step, Value);

/// It offers no capability, so the agent uses its own files and shell.
pub(crate) fn greeting() -> Value {
    json!({
        "protocolVersion": PROTOCOL_VERSION,
        "clientCapabilities": {},
        "clientInfo": {"name": "wave", "version": env!("CARGO_PKG_VERSION")},
    })
}

/// Works through a [`Brief`], and takes out of it what has been asked for.
#[derive(Default)]
pub(crate) struct Setup {
    brief: Brief,
    capabilities: Value,
    /// What the agent said of the session when it opened it.
    offers: Value,
    pub(crate) session_id: String,
}

impl Setup {
    pub(crate) fn new(brief: Brief) -> Self {
        Self { brief, ..Self::default() }
    }

    /// The request that follows this result of `step`.
    pub(crate) fn after(&mut self, step: Step, result: Value) -> Result<Request, String> {
        match step {
            Step::Initialize => {
                let version = &result["protocolVersion"];
                if *version != PROTOCOL_VERSION {
                    let ours = PROTOCOL_VERSION;
                    return Err(format!("it speaks ACP version {version}, and wave speaks {ours}"));
                }
                self.capabilities = result["agentCapabilities"].clone();
                Ok(match self.brief.auth_method.take() {
                    Some(method) => (Step::Authenticate, json!({"methodId": method})),
                    None => self.open(),
                })
            }
            Step::Authenticate => Ok(self.open()),
            Step::New | Step::Load | Step::Resume => {
                if step == Step::New {
                    let id = result["sessionId"].as_str().ok_or("it gave its session no id")?;
                    self.session_id = id.into();
                }
                self.offers = result;
                self.configure()
            }
            _ => self.configure(),
        }
    }

    /// Takes up the earlier session, if the agent can and that has not been tried.
    pub(crate) fn open(&mut self) -> Request {
        let can = |name: &str| self.capabilities["sessionCapabilities"][name].is_object();
        let mut params = json!({"cwd": self.brief.cwd, "mcpServers": self.brief.mcp_servers});
        if can("additionalDirectories") {
            params["additionalDirectories"] = json!(self.brief.folders);
        }
        let (step, id) = match self.brief.earlier_session.take() {
            Some(id) if can("resume") => (Step::Resume, id),
            Some(id) if self.capabilities["loadSession"] == true => (Step::Load, id),
            _ => return (Step::New, params),
        };
        params["sessionId"] = id.as_str().into();
        self.session_id = id;
        (step, params)
    }

    pub(crate) fn prompt(&self, text: &str) -> Request {
        let prompt = [json!({"type": "text", "text": text})];
        (Step::Prompt, json!({"sessionId": self.session_id, "prompt": prompt}))
    }

    /// The mode comes first, since it may bring a model of its own.
    fn configure(&mut self) -> Result<Request, String> {
        if let Some(mode) = self.brief.mode.take() {
            let request = self.choose("mode", Step::SetMode, &mode);
            request.ok_or_else(|| "it offers no modes, so `acp.mode` cannot be set".into())
        } else if let Some(model) = self.brief.model.take() {
            let request = self.choose("model", Step::SetModel, &model);
            request.ok_or_else(|| "it offers no models; put {model} in `acp.args`".into())
        } else {
            let text = std::mem::take(&mut self.brief.prompt);
            Ok(self.prompt(&text))
        }
    }

    /// Sets the config option of this category, or uses the method that came before options did.
    fn choose(&self, category: &str, older: Step, value: &str) -> Option<Request> {
        let options = self.offers["configOptions"].as_array().into_iter().flatten();
        // An option need not have a category.
        let by = |key: &str| options.clone().find(|option| option[key] == category);
        let session = &self.session_id;
        if let Some(option) = by("category").or_else(|| by("id")) {
            let params = json!({"sessionId": session, "configId": option["id"], "value": value});
            return Some((Step::SetOption, params));
        }
        let is_offered = self.offers[format!("{category}s")].is_object();
        is_offered.then(|| (older, json!({"sessionId": session, format!("{category}Id"): value})))
    }
}
