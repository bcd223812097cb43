//! What every HTTP client of `wave` has in common. It does not know whom they call.

use std::net::IpAddr;
use std::thread;
use std::time::Duration;

use reqwest::header::RETRY_AFTER;
use reqwest::{Client, ClientBuilder, Response, Url};

const RETRIES: usize = 2;
const MAX_PAUSE_SECONDS: u64 = 60;

/// A client that has TLS and says who it is. Time limits and redirects are the caller's to choose.
pub fn client() -> ClientBuilder {
    // This fails only if a provider is installed already, which is as good.
    #[expect(deprecated, reason = "the other provider takes minutes to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder().user_agent(concat!("wave/", env!("CARGO_PKG_VERSION")))
}

/// Whether `url` names this machine. No name is looked up.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// Sends again, after the pause that it asks for, to a server that is busy. It blocks.
pub fn retrying<E>(send: impl Fn() -> Result<Response, E>) -> Result<Response, E> {
    for _ in 0..RETRIES {
        let response = send()?;
        if !matches!(response.status().as_u16(), 429 | 502..=504) {
            return Ok(response);
        }
        let asked = response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok());
        let seconds = asked.and_then(|it| it.trim().parse().ok()).unwrap_or(1);
        thread::sleep(Duration::from_secs(MAX_PAUSE_SECONDS.min(seconds)));
    }
    send()
}

/// Reads a body, and stops as soon as it has more than `limit` bytes. A longer result than that is
/// therefore only the start of what was sent.
pub async fn read_past(response: &mut Response, limit: usize) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() <= limit
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
