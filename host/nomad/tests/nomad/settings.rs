use wave_nomad::Client;

use crate::stand_in::{config, serve};

const NO_PEM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");

#[test]
fn a_bad_variable_is_named() {
    let cases: &[(&[(&str, &str)], &str)] = &[
        (&[("NOMAD_ADDR", "nomad:4646")], "NOMAD_ADDR must be a URL"),
        (&[("NOMAD_TOKEN", "a\nb")], "NOMAD_TOKEN has a character"),
        (&[("NOMAD_SKIP_VERIFY", "perhaps")], "NOMAD_SKIP_VERIFY must be true or false"),
        (&[("NOMAD_CACERT", "absent.pem")], "NOMAD_CACERT names absent.pem, which cannot be read"),
        (&[("NOMAD_CAPATH", "absent")], "NOMAD_CAPATH names absent, which cannot be read"),
        (&[("NOMAD_CACERT", NO_PEM), ("NOMAD_CAPATH", "absent")], "NOMAD_CACERT names no PEM"),
        (&[("NOMAD_CLIENT_CERT", NO_PEM)], "NOMAD_CLIENT_CERT needs NOMAD_CLIENT_KEY"),
        (&[("NOMAD_CLIENT_KEY", NO_PEM)], "NOMAD_CLIENT_KEY needs NOMAD_CLIENT_CERT"),
        (&[("NOMAD_CLIENT_CERT", NO_PEM), ("NOMAD_CLIENT_KEY", NO_PEM)], "must name a PEM"),
        (
            &[("NOMAD_ADDR", "https://127.0.0.1"), ("NOMAD_TLS_SERVER_NAME", "127.0.0.2")],
            "NOMAD_TLS_SERVER_NAME must be a host name",
        ),
    ];
    for (variables, expected) in cases {
        let error = config(variables).and_then(Client::new).err().expect(expected).to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn an_address_is_shown_without_its_password() {
    for (address, origin, host, port) in [
        ("", "http://127.0.0.1:4646", "127.0.0.1", 4646),
        (" https://me:secret@nomad.example/\r", "https://nomad.example", "nomad.example", 443),
        ("http://[::1]:4646", "http://[::1]:4646", "::1", 4646),
    ] {
        let config = config(&[("NOMAD_ADDR", address)]).unwrap();
        assert_eq!((config.origin(), config.endpoint()), (origin.into(), (host.into(), port)));
    }
}

#[test]
fn a_login_for_a_proxy_goes_with_each_request() {
    for (login, encoded) in [("me", "bWU6"), ("me:a:%41@", "bWU6YTolNDFA")] {
        let (client, asked) = serve(&[("NOMAD_HTTP_AUTH", login)], &[(403, "no")]);
        client.remove("j").unwrap_err();
        let expected = format!("authorization: basic {}", encoded.to_lowercase());
        assert!(asked.recv().unwrap().headers.lines().any(|it| it == expected), "{login}");
    }
}
