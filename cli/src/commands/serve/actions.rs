//! Operations over HTTP: from the pages' forms, and as JSON from scripts.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use axum::extract::{Form, Query, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::post;
use axum::{Json, Router};
use maud::html;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wave_engine::{Action, OPERATOR, RerunRequest};
use wave_runtime::api::{
    Act, ClearRerun, GetRerun, Operation, Questions, RequestRerun, Status, Tasks, Why,
};
use wave_runtime::cost::Cost;
use wave_runtime::{Address, now};

use super::Site;
use super::access::text_of;
use super::html::{Page, blocking, link, text};

/// How many idempotency keys are remembered.
const KEYS_KEPT: usize = 4096;

pub(super) fn routes() -> Router<Arc<Site>> {
    Router::new().route("/act", post(submit)).route("/api", post(call))
}

/// The latest requests that succeeded: hashes of each one's key and content, and its reply.
/// Memory is enough, since no request outlives the token that it was made with.
#[derive(Default)]
pub(super) struct Done(Mutex<VecDeque<(u64, u64, Value)>>);

impl Done {
    /// The lock is held throughout, so that the second of a double click waits for the first.
    fn once(
        &self,
        key: &str,
        request: &impl Serialize,
        perform: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        let (key, request) = (hash(key), hash(&serde_json::to_string(request)?));
        let mut done = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, earlier, reply)) = done.iter().find(|it| it.0 == key) {
            ensure!(*earlier == request, "this was sent already, in other words");
            return Ok(reply.clone());
        }
        let reply = perform()?;
        done.truncate(KEYS_KEPT - 1);
        done.push_front((key, request, reply.clone()));
        Ok(reply)
    }
}

fn hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

/// What the forms send.
#[derive(Serialize, Deserialize)]
struct Submission {
    key: String,
    /// An action on a task, `rerun` or `clear-rerun`.
    action: String,
    /// The task, or the agent to rerun.
    #[serde(default)]
    id: String,
    /// The answer, or the note.
    #[serde(default)]
    text: String,
    to: Option<String>,
}

impl Submission {
    fn perform(&self, site: &Site, address: &Address) -> Result<()> {
        // Browsers send a text area's lines with CRLF.
        let text = Some(self.text.trim().replace("\r\n", "\n")).filter(|it| !it.is_empty());
        let act = match self.action.as_str() {
            "rerun" => return rerun(site, address, &self.id),
            "clear-rerun" => return site.client.call(address, ClearRerun).map(drop),
            word => match word.parse().ok().with_context(|| format!("{word:?} is no action"))? {
                Action::Answer => Act { response: text, ..Act::new(Action::Answer, &self.id) },
                action => Act { detail: text, to: self.to.clone(), ..Act::new(action, &self.id) },
            },
        };
        site.client.call(address, act).map(drop)
    }
}

/// A request replaces the one before it, so this one keeps whom that named.
fn rerun(site: &Site, address: &Address, agent: &str) -> Result<()> {
    let standing = site.client.call(address, GetRerun)?;
    let fresh = || RerunRequest::new(standing.wave, OPERATOR, now());
    let mut request = standing.rerun_request.map_or_else(fresh, |active| active.request);
    request.include(agent);
    site.client.call(address, RequestRerun(request)).map(drop)
}

async fn submit(
    State(site): State<Arc<Site>>,
    Query(address): Query<Address>,
    headers: HeaderMap,
    Form(form): Form<Submission>,
) -> Response {
    let back = own_referrer(&headers).unwrap_or_else(|| link("/wave", &address));
    blocking(move || {
        let perform = || form.perform(&site, &address).map(|()| Value::Null);
        let Err(refusal) = site.done.once(&form.key, &(&address, &form), perform) else {
            return Ok(Redirect::to(&back).into_response());
        };
        let body = html! {
            p.notice.bad { (text(&format!("{refusal:#}"))) }
            @if !form.text.is_empty() { p { "You wrote:" } pre { (text(&form.text)) } }
            p { a href=(back) { "Go back" } }
        };
        let page = Page::new("Nothing was done", body).still();
        Ok((StatusCode::UNPROCESSABLE_ENTITY, page).into_response())
    })
    .await
}

/// The page that sent the form, if it is one of ours.
fn own_referrer(headers: &HeaderMap) -> Option<String> {
    let own = format!("http://{}/", text_of(headers, header::HOST)?);
    text_of(headers, header::REFERER).filter(|it| it.starts_with(&own)).map(String::from)
}

/// An operation, in the shape in which a mailbox carries it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    name: String,
    #[serde(default)]
    address: Address,
    #[serde(default)]
    operation: Value,
}

impl Call {
    fn perform(&self, site: &Site) -> Result<Value> {
        macro_rules! offer {
            ($($operation:ty),+) => {{
                $(if self.name == <$operation>::NAME {
                    let operation = <$operation>::deserialize(&self.operation);
                    let operation = operation.context("`operation` has the wrong shape")?;
                    return Ok(json!(site.client.call(&self.address, operation)?));
                })+
                bail!("{:?} is none of: {}", self.name, [$(<$operation>::NAME),+].join(", "))
            }};
        }
        offer!(Status, Why, Tasks, Questions, Cost, GetRerun, Act, RequestRerun, ClearRerun)
    }
}

async fn call(
    State(site): State<Arc<Site>>,
    headers: HeaderMap,
    Json(call): Json<Call>,
) -> Response {
    blocking(move || {
        let reply = match text_of(&headers, HeaderName::from_static("idempotency-key")) {
            Some(key) => site.done.once(key, &call, || call.perform(&site)),
            None => call.perform(&site),
        };
        Ok(match reply {
            Ok(reply) => (StatusCode::OK, Json(reply)),
            Err(error) => {
                (StatusCode::UNPROCESSABLE_ENTITY, Json(json!({ "error": format!("{error:#}") })))
            }
        })
    })
    .await
}
