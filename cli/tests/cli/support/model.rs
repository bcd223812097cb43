//! A scripted model that the real `claude`, `codex` and `opencode` can talk to.
//!
//! It keeps no state. A word in the request's prompt picks the script, and the number of tool
//! results in the request says how far the script has got.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use serde_json::Value;

use super::dialect::{Dialect, Reply};

/// One thing that the model does.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// Runs a shell command.
    Shell(String),
    /// Replaces whole lines of an existing file with the runtime's own editing tool.
    Edit { path: String, old: String, new: String },
    /// Says something, which ends the conversation.
    Text(String),
    /// Refuses the request, and every retry of it, with this HTTP status.
    Error(u16),
}

impl Step {
    pub(crate) fn shell(command: &str) -> Self {
        Self::Shell(command.into())
    }

    pub(crate) fn edit(path: &str, old: &str, new: &str) -> Self {
        Self::Edit { path: path.into(), old: old.into(), new: new.into() }
    }

    pub(crate) fn text(text: &str) -> Self {
        Self::Text(text.into())
    }
}

type Scripts = Vec<(String, Vec<Step>)>;

/// A running server. It lasts as long as the test's process.
pub(crate) struct Model {
    address: SocketAddr,
}

impl Model {
    /// Serves each request from the first script whose word its prompt contains.
    pub(crate) fn start<'a>(scripts: impl IntoIterator<Item = (&'a str, Vec<Step>)>) -> Self {
        let scripts: Arc<Scripts> =
            Arc::new(scripts.into_iter().map(|(word, steps)| (word.into(), steps)).collect());
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("loopback is up");
        let address = listener.local_addr().expect("a bound socket has an address");
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let scripts = Arc::clone(&scripts);
                thread::spawn(move || {
                    if let Err(error) = serve(&stream, &scripts) {
                        eprintln!("scripted model: {error}");
                    }
                });
            }
        });
        Self { address }
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

fn serve(mut stream: &TcpStream, scripts: &Scripts) -> io::Result<()> {
    let (path, body) = read_request(stream)?;
    let (status, content_type, body) = match Dialect::serving(&path) {
        None => (404, "text/plain", format!("no model at {path}")),
        Some(dialect) => {
            let request: Value = serde_json::from_slice(&body)?;
            match answer(dialect, &request, scripts) {
                Ok(events) => (200, "text/event-stream", events),
                Err((status, why)) => (status, "application/json", dialect.error(status, why)),
            }
        }
    };
    write!(
        stream,
        "HTTP/1.1 {status} Scripted\r\ncontent-type: {content_type}\r\ncontent-length: {}\r\n\
         retry-after-ms: 50\r\nconnection: close\r\n\r\n{body}",
        body.len()
    )
}

/// The event stream of the next reply, or the status and words of a refusal.
fn answer(
    dialect: Dialect,
    request: &Value,
    scripts: &Scripts,
) -> Result<String, (u16, &'static str)> {
    let prompt = dialect.prompt(request);
    let script = scripts.iter().find(|(word, _)| prompt.contains(word));
    let (_, steps) = script.ok_or((400, "no script's word is in the prompt"))?;
    let turn = dialect.tool_results(request);
    match steps.iter().flat_map(|step| dialect.replies(step)).nth(turn) {
        Some(Ok(reply)) => Ok(dialect.stream(&reply, turn, request)),
        Some(Err(status)) => Err((status, "refused by the script")),
        None => Ok(dialect.stream(&Reply::Text("The script has ended.".into()), turn, request)),
    }
}

fn read_request(stream: &TcpStream) -> io::Result<(String, Vec<u8>)> {
    let mut reader = BufReader::new(stream);
    let mut head = Vec::new();
    for line in (&mut reader).lines() {
        match line? {
            line if line.is_empty() => break,
            line => head.push(line.to_ascii_lowercase()),
        }
    }
    let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default();
    let length =
        head.iter().find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    Ok((path.into(), body))
}
