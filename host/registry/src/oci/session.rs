//! Reaching a registry, and logging in with the user's Docker credentials.

use std::cell::RefCell;

use docker_credential::{CredentialRetrievalError as Missing, DockerCredential};
use http_auth::ChallengeRef;
use reqwest::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use reqwest::{Method, RequestBuilder, StatusCode, Url};
use serde::Deserialize;
use wave_http::is_loopback;

use crate::error::{Error, Result};
use crate::http::{Http, Reply};
use crate::source::Repository;

const DOCKER_HUB: &str = "docker.io";

/// Access to one repository.
pub(super) struct Session {
    http: Http,
    registry: String,
    /// `<scheme>://<host>/v2/<name>/`
    base: Url,
    scope: String,
    pass: RefCell<Pass>,
}

enum Pass {
    Anonymous,
    Basic(String, String),
    Bearer(String),
}

impl Session {
    /// `actions` is `pull` or `pull,push`.
    pub(super) fn open(repository: &Repository, actions: &str) -> Result<Self> {
        let Repository { registry, name } = repository;
        let host = if registry == DOCKER_HUB { "registry-1.docker.io" } else { registry };
        let at = |scheme: &str, path: &str| {
            let url = Url::parse(&format!("{scheme}://{host}/v2/{path}"));
            url.map_err(|error| Error::Invalid(format!("{repository} is not an address: {error}")))
        };
        let greet = |scheme| {
            let url = at(scheme, "")?;
            let http = Http::for_url(&url)?;
            let reply = http.get(&url)?;
            let challenge = reply.header(WWW_AUTHENTICATE).map(str::to_owned);
            // A server that wants TLS answers plain HTTP with an error, and the first one says more.
            if challenge.is_none() && scheme == "http" {
                reply.success()?;
            } else {
                drop(reply);
            }
            Ok((scheme, http, challenge))
        };
        let (scheme, http, challenge) = match greet("https") {
            Err(error @ Error::Network { .. }) if is_loopback(&at("http", "")?) => {
                greet("http").map_err(|_: Error| error)?
            }
            greeted => greeted?,
        };
        let base = at(scheme, &format!("{name}/"))?;
        let (scope, pass) = (format!("repository:{name}:{actions}"), RefCell::new(Pass::Anonymous));
        let session = Self { http, registry: registry.clone(), base, scope, pass };
        if let Some(challenge) = challenge {
            session.pass.replace(session.log_in(&challenge)?);
        }
        Ok(session)
    }

    /// An address under the repository's, or one that the registry gave.
    pub(super) fn url(&self, reference: &str) -> Result<Url> {
        self.base.join(reference).map_err(|error| {
            let answer = format!("named the address {reference:?}: {error}");
            Error::Server { url: self.base.to_string(), answer }
        })
    }

    /// Credentials go to the registry alone, and not to the storage that it may point to.
    ///
    /// A challenge is answered once. A token may last only a minute, and a registry with public
    /// repositories may not ask for a login until it is needed.
    pub(super) fn send(
        &self,
        method: Method,
        url: &Url,
        prepare: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Reply<'_>> {
        let is_registry = |url: &Url| url.origin() == self.base.origin();
        let attempt = || {
            self.http.send(method.clone(), url, |request| match &*self.pass.borrow() {
                pass if is_registry(url) => pass.show(prepare(request)),
                _ => prepare(request),
            })
        };
        let mut reply = attempt()?;
        if reply.status() == StatusCode::UNAUTHORIZED
            && is_registry(reply.final_url())
            && let Some(challenge) = reply.header(WWW_AUTHENTICATE)
        {
            self.pass.replace(self.log_in(challenge)?);
            reply = attempt()?;
        }
        self.admitted(reply)
    }

    fn admitted<'r>(&self, reply: Reply<'r>) -> Result<Reply<'r>> {
        match reply.status() {
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                Err(reply.blame(format!(
                    "answered {status}; check the name, or run `docker login {}`",
                    self.registry
                )))
            }
            _ => Ok(reply),
        }
    }

    fn log_in(&self, challenge: &str) -> Result<Pass> {
        let challenges = http_auth::parse_challenges(challenge).unwrap_or_default();
        let bearer = challenges.iter().find(|it| it.scheme.eq_ignore_ascii_case("bearer"));
        let credential = credential(&self.registry)?;
        let Some(bearer) = bearer else { return Ok(Pass::basic(credential)) };

        let realm = self.url(&parameter(bearer, "realm").unwrap_or_default())?;
        let mut asking = realm.clone();
        let service = parameter(bearer, "service").map(|service| ("service", service));
        asking.query_pairs_mut().append_pair("scope", &self.scope).extend_pairs(service);
        let reply = match credential {
            Some(DockerCredential::IdentityToken(token)) => {
                let grant = [("grant_type", "refresh_token"), ("client_id", "wave")];
                asking.query_pairs_mut().extend_pairs(grant).append_pair("refresh_token", &token);
                let form = asking.query().unwrap_or_default().to_owned();
                self.http.send(Method::POST, &realm, |request| {
                    request
                        .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                        .body(form.clone())
                })
            }
            other => {
                let pass = Pass::basic(other);
                self.http.send(Method::GET, &asking, |it| pass.show(it))
            }
        };
        let Issued { token, access_token } = self.admitted(reply?)?.success()?.json()?;
        Ok(token.or(access_token).map_or(Pass::Anonymous, Pass::Bearer))
    }
}

#[derive(Deserialize)]
struct Issued {
    token: Option<String>,
    access_token: Option<String>,
}

impl Pass {
    fn basic(credential: Option<DockerCredential>) -> Self {
        match credential {
            Some(DockerCredential::UsernamePassword(user, password)) => Self::Basic(user, password),
            _ => Self::Anonymous,
        }
    }

    fn show(&self, request: RequestBuilder) -> RequestBuilder {
        match self {
            Self::Anonymous => request,
            Self::Basic(user, password) => request.basic_auth(user, Some(password)),
            Self::Bearer(token) => request.bearer_auth(token),
        }
    }
}

fn parameter(challenge: &ChallengeRef<'_>, name: &str) -> Option<String> {
    let found = challenge.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
    found.map(|(_, value)| value.to_unescaped())
}

fn credential(registry: &str) -> Result<Option<DockerCredential>> {
    let server = if registry == DOCKER_HUB { "https://index.docker.io/v1/" } else { registry };
    match docker_credential::get_credential(server) {
        Ok(credential) => Ok(Some(credential)),
        Err(error @ (Missing::CredentialDecodingError | Missing::CredentialMismatchError)) => {
            Err(Error::Invalid(format!("cannot use the Docker login for {registry}: {error}")))
        }
        // A credential helper fails for a registry that it has nothing for, and public ones need none.
        Err(_) => Ok(None),
    }
}
