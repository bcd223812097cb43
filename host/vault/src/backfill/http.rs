//! Requests to one GitLab. The token goes to that origin and to no other.

use std::error::Error as _;
use std::iter;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, Method, StatusCode, Url};
use tokio::runtime::Runtime;
use wave_http::is_loopback;

use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_BODY_BYTES: usize = 8 << 20;
const MAX_REDIRECTS: usize = 5;

pub(super) struct Http {
    base: Url,
    client: Client,
    runtime: Runtime,
}

pub(super) struct Reply {
    pub(super) status: StatusCode,
    headers: HeaderMap,
    pub(super) body: Vec<u8>,
}

impl Reply {
    pub(super) fn number(&self, header: &str) -> Option<u64> {
        self.headers.get(header)?.to_str().ok()?.trim().parse().ok()
    }
}

impl Http {
    pub(super) fn new(host: &str, token: Option<&str>) -> Result<Self> {
        let base = base_url(host).map_err(|problem| Error::malformed("GITLAB_HOST", problem))?;
        let mut headers = HeaderMap::new();
        if let Some(token) = token {
            let mut token = HeaderValue::from_str(token.trim())
                .map_err(|_| Error::malformed("GITLAB_TOKEN", "it has a control character"))?;
            token.set_sensitive(true);
            headers.insert("private-token", token);
        }
        // reqwest strips only the standard credential headers when a redirect changes origin.
        let origin = base.origin();
        let redirect = Policy::custom(move |attempt| {
            let may_follow = attempt.previous().len() <= MAX_REDIRECTS;
            match may_follow && attempt.url().origin() == origin {
                true => attempt.follow(),
                false => attempt.stop(),
            }
        });
        let mut builder =
            wave_http::client().default_headers(headers).timeout(TIMEOUT).redirect(redirect);
        if is_loopback(&base) {
            builder = builder.no_proxy();
        }
        if base.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
        let client = builder.build().map_err(|it| Error::malformed("GITLAB_HOST", causes(it)))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(Error::io("start requests to", base.as_str().as_ref()))?;
        Ok(Self { base, client, runtime })
    }

    /// Each of `segments` is escaped. A server that is busy is asked again.
    pub(super) fn call(
        &self,
        method: &Method,
        segments: &[&str],
        query: &str,
    ) -> Result<Reply, String> {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(["api", "v4"]).extend(segments);
        }
        url.set_query(Some(query));
        let request = || self.client.request(method.clone(), url.clone());
        let send = || self.runtime.block_on(async { request().send().await });
        let mut response = wave_http::retrying(send).map_err(causes)?;
        let body = wave_http::read_past(&mut response, MAX_BODY_BYTES);
        let body = self.runtime.block_on(body).map_err(causes)?;
        if body.len() > MAX_BODY_BYTES {
            return Err("the answer is larger than 8 MiB".into());
        }
        Ok(Reply { status: response.status(), headers: response.headers().clone(), body })
    }
}

/// The problem does not quote the value, which may hold a credential.
fn base_url(host: &str) -> Result<Url, &'static str> {
    let scheme = if host.contains("://") { "" } else { "https://" };
    let url = Url::parse(&format!("{scheme}{}", host.trim()));
    let mut url = url.map_err(|_| "it is neither a host name nor a URL")?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
        return Err("it may have no credentials or query; put the token in GITLAB_TOKEN");
    }
    if url.scheme() != "https" && !(url.scheme() == "http" && is_loopback(&url)) {
        return Err("it must be HTTPS, unless it is on this machine");
    }
    let path = url.path().trim_end_matches('/').trim_end_matches("/api/v4").to_owned();
    url.set_path(&path);
    Ok(url)
}

fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = iter::successors(error.source(), |&cause| cause.source());
    causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::base_url;

    #[test]
    fn a_host_is_https_unless_it_is_on_this_machine() {
        for (host, url) in [
            (" gitlab.example ", Some("https://gitlab.example/")),
            ("gitlab.example:8443/git/", Some("https://gitlab.example:8443/git")),
            ("https://gitlab.example/api/v4/", Some("https://gitlab.example/")),
            ("http://127.0.0.1:8080", Some("http://127.0.0.1:8080/")),
            ("http://gitlab.example", None),
            ("http://localhost.example", None),
            ("https://ada:token@gitlab.example", None),
            ("https://gitlab.example/?private_token=x", None),
            ("ssh://gitlab.example", None),
            ("two words", None),
        ] {
            assert_eq!(base_url(host).ok().map(String::from).as_deref(), url, "{host}");
        }
    }
}
