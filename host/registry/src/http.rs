//! Requests that stay on HTTPS, time out, and read only so much.

use std::time::Duration;

use reqwest::header::HeaderName;
use reqwest::redirect::{Attempt, Policy};
use reqwest::{Body, Client, Method, RequestBuilder, Response, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::runtime::Runtime;
use wave_http::is_loopback;

use crate::error::{Error, Result};
use crate::files::MAX_TEXT_BYTES;

/// Is told how many bytes have arrived, and how many were announced.
pub type OnProgress<'a> = &'a dyn Fn(u64, Option<u64>);

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const SILENCE_TIMEOUT: Duration = Duration::from_secs(120);
/// An upload shows no progress, so it is given the time that it takes at this speed.
const SLOWEST_BYTES_PER_SECOND: u64 = 16 << 10;
const MAX_REDIRECTS: usize = 10;

/// The body at `url`, which must be HTTPS or on this machine, and at most `limit` bytes.
pub fn download(url: &Url, limit: usize) -> Result<Vec<u8>> {
    Http::for_url(url)?.get(url)?.success()?.body(limit, &|_, _| {})
}

pub(crate) struct Http {
    client: Client,
    runtime: Runtime,
    started_plain: bool,
    silence: Duration,
}

impl Http {
    /// A client for `first` and wherever that leads. Plain HTTP is allowed only from one loopback
    /// address to another.
    pub(crate) fn for_url(first: &Url) -> Result<Self> {
        let started_plain = first.scheme() == "http";
        let redirect = move |attempt: Attempt<'_>| match attempt.url() {
            url if !is_safe(url, started_plain) => {
                let refusal = format!("it leads to {}, which is not HTTPS", shown(url));
                attempt.error(refusal)
            }
            _ if attempt.previous().len() > MAX_REDIRECTS => attempt.error("too many redirects"),
            _ => attempt.follow(),
        };
        let builder = || {
            let builder = wave_http::client()
                .connect_timeout(CONNECT_TIMEOUT)
                .referer(false)
                .redirect(Policy::custom(redirect));
            if is_loopback(first) { builder.no_proxy() } else { builder }
        };
        let client = match builder().build() {
            // A machine with no certificates can still reach a plain registry of its own.
            Err(_) if started_plain => builder().tls_certs_only([]).build(),
            built => built,
        };
        let client = client.map_err(failed(first))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(Error::file("start a request to", shown(first).as_ref()))?;
        Ok(Self { client, runtime, started_plain, silence: SILENCE_TIMEOUT })
    }

    pub(crate) fn get(&self, url: &Url) -> Result<Reply<'_>> {
        self.send(Method::GET, url, |request| request)
    }

    pub(crate) fn send(
        &self,
        method: Method,
        url: &Url,
        prepare: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Reply<'_>> {
        if !is_safe(url, self.started_plain) {
            return Err(Error::Server { url: shown(url), answer: "is not HTTPS".into() });
        }
        let response = wave_http::retrying(|| {
            let request = prepare(self.client.request(method.clone(), url.clone()));
            let request = request.build().map_err(failed(url))?;
            let bytes = request.body().and_then(Body::as_bytes).map_or(0, <[u8]>::len);
            let upload = Duration::from_secs(bytes as u64 / SLOWEST_BYTES_PER_SECOND);
            self.wait(url, upload, async { self.client.execute(request).await })
        })?;
        Ok(Reply { http: self, url: url.clone(), response })
    }

    /// reqwest's own limit on silence would run while a request is being sent.
    fn wait<T>(
        &self,
        url: &Url,
        extra: Duration,
        answer: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T> {
        let limit = self.silence + extra;
        match self.runtime.block_on(async { tokio::time::timeout(limit, answer).await }) {
            Ok(answer) => answer.map_err(failed(url)),
            Err(_) => {
                let answer = format!("sent nothing for {} seconds", limit.as_secs());
                Err(Error::Server { url: shown(url), answer })
            }
        }
    }
}

/// A response whose body has not been read.
pub(crate) struct Reply<'a> {
    http: &'a Http,
    url: Url,
    response: Response,
}

impl Reply<'_> {
    pub(crate) fn status(&self) -> StatusCode {
        self.response.status()
    }

    /// Where the redirects ended.
    pub(crate) fn final_url(&self) -> &Url {
        self.response.url()
    }

    pub(crate) fn header(&self, name: HeaderName) -> Option<&str> {
        self.response.headers().get(name)?.to_str().ok()
    }

    pub(crate) fn blame(&self, answer: impl Into<String>) -> Error {
        Error::Server { url: shown(&self.url), answer: answer.into() }
    }

    /// Any other status is an error, with a registry's own words for it.
    pub(crate) fn success(mut self) -> Result<Self> {
        let status = self.status();
        if status.is_success() {
            return Ok(self);
        }
        let body: Value = self.json().unwrap_or_default();
        Err(self.blame(match body["errors"][0]["message"].as_str() {
            Some(message) => format!("answered {status}: {message:.200}"),
            None => format!("answered {status}"),
        }))
    }

    pub(crate) fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        let body = self.body(MAX_TEXT_BYTES, &|_, _| {})?;
        serde_json::from_slice(&body)
            .map_err(|error| self.blame(format!("sent something unexpected: {error}")))
    }

    pub(crate) fn body(&mut self, limit: usize, on_progress: OnProgress<'_>) -> Result<Vec<u8>> {
        let too_large = || Error::TooLarge { what: shown(&self.url), limit };
        let announced = self.response.content_length();
        if announced.is_some_and(|length| length > limit as u64) {
            return Err(too_large());
        }
        let mut body = Vec::new();
        while let Some(chunk) = self.http.wait(&self.url, Duration::ZERO, self.response.chunk())? {
            if body.len() + chunk.len() > limit {
                return Err(too_large());
            }
            body.extend_from_slice(&chunk);
            on_progress(body.len() as u64, announced);
        }
        Ok(body)
    }
}

fn is_safe(url: &Url, started_plain: bool) -> bool {
    url.scheme() == "https" || (started_plain && url.scheme() == "http" && is_loopback(url))
}

/// A query may hold a token.
fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

fn failed(url: &Url) -> impl FnOnce(reqwest::Error) -> Error {
    move |error| Error::Network { url: shown(url), source: error.without_url() }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Read, Write, copy, sink};
    use std::net::TcpListener;
    use std::thread;

    use super::*;

    /// Gives each answer to one request of `length` bytes, after `delay`, and then says nothing.
    fn serve(length: u64, delay: Duration, answers: &'static [&str]) -> (Http, Url) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap()).parse().unwrap();
        thread::spawn(move || {
            let mut open = Vec::new();
            for answer in answers {
                let mut stream = BufReader::new(listener.accept().unwrap().0);
                (&mut stream).lines().map(Result::unwrap).find(String::is_empty);
                thread::sleep(delay);
                assert_eq!(copy(&mut (&mut stream).take(length), &mut sink()).unwrap(), length);
                write!(stream.get_mut(), "HTTP/1.1 {answer}\r\nConnection: close\r\n\r\n").unwrap();
                open.push(stream);
            }
            loop {
                thread::park();
            }
        });
        (Http::for_url(&url).unwrap(), url)
    }

    #[test]
    fn an_upload_may_outlast_the_limit_on_silence_which_still_holds() {
        let silence = Duration::from_millis(20);
        let (http, url) = serve(1 << 20, 5 * silence, &["201 Created\r\nContent-Length: 1"]);
        let http = Http { silence, ..http };
        let mut reply = http.send(Method::PUT, &url, |it| it.body(vec![0; 1 << 20])).unwrap();
        assert_eq!(reply.status(), StatusCode::CREATED);
        for error in [reply.body(1, &|_, _| {}).err(), http.get(&url).err()] {
            assert!(error.unwrap().to_string().contains("sent nothing"));
        }
    }

    #[test]
    fn a_busy_server_is_asked_twice_more() {
        const BUSY: &str = "503 Busy\r\nRetry-After: 0";
        let (http, url) = serve(0, Duration::ZERO, &[BUSY, BUSY, "200 OK", BUSY, BUSY, BUSY]);
        assert_eq!([(); 2].map(|()| http.get(&url).unwrap().status().as_u16()), [200, 503]);
    }

    #[test]
    fn plain_http_goes_only_from_loopback_to_loopback() {
        for (url, after_plain, after_https) in [
            ("https://registry.example/v2/", true, true),
            ("http://127.0.0.1:5000/v2/", true, false),
            ("http://[::1]:5000/v2/", true, false),
            ("http://localhost/v2/", true, false),
            ("http://registry.example/v2/", false, false),
            ("http://localhost.example/v2/", false, false),
            ("http://127.0.0.1.example/v2/", false, false),
            ("ftp://localhost/", false, false),
        ] {
            let url = url.parse().unwrap();
            let allowed = [true, false].map(|started_plain| is_safe(&url, started_plain));
            assert_eq!(allowed, [after_plain, after_https], "{url}");
        }
    }
}
