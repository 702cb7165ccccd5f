//! A `postgresql://` or `mysql://` URL in `databases`. No message repeats one, since it may hold a password.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use tokio::net::TcpStream;
use toolcrib_model::{Secrets, address, expand_tilde, secrets};
use url::Url;

use super::Dialect;
use super::tls::{Mode, Tls};

const FORM: &str = "write the URL as postgresql://USER:${SECRET}@HOST:PORT/DATABASE, or with mysql://";

/// Not `Debug`, so that it cannot be logged.
pub struct Address {
    pub dialect: Dialect,
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) user: String,
    /// The secret's name until [`Address::new`] puts its value there. Empty for none.
    pub(super) password: String,
    pub(super) database: String,
    pub(super) tls: Tls,
}

/// Whether a URL could be granted, whatever secrets are set.
pub fn check_url(url: &str) -> Result<(), String> {
    parse(url).map(drop)
}

/// The database that a URL names, whoever connects to it and however.
pub fn location(url: &str) -> Result<String, String> {
    let Address { host, port, user, database, .. } = parse(url)?;
    Ok(format!("{host}:{port}/{}", if database.is_empty() { user } else { database }))
}

impl Address {
    pub fn new(url: &str, secrets: &Secrets) -> Result<Self, String> {
        let address = parse(url)?;
        let name = &address.password;
        let unset = || format!("its secret {name} is not set; run `toolcrib secret set {name}`");
        let password = if name.is_empty() { String::new() } else { secrets.get(name).ok_or_else(unset)? };
        Ok(Self { password, ..address })
    }

    pub(super) async fn dial(&self) -> Result<TcpStream, String> {
        let stream = TcpStream::connect((self.host.as_str(), self.port)).await.map_err(|error| error.to_string())?;
        stream.set_nodelay(true).map(|()| stream).map_err(|error| error.to_string())
    }
}

fn parse(text: &str) -> Result<Address, String> {
    let url = Url::parse(text).map_err(|_| FORM)?;
    let (dialect, port) = match url.scheme() {
        "postgresql" | "postgres" => (Dialect::Postgresql, 5432),
        "mysql" | "mariadb" => (Dialect::Mysql, 3306),
        _ => return Err(format!("a database is a SQLite file's path, or a server's URL: {FORM}")),
    };
    let decode = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned();
    // An `@` after the host means that a password with `/`, `?` or `#` in it was taken for the host.
    let is_misread = url[url::Position::AfterPort..].contains('@');
    if host.is_empty() || host.contains(['%', ',']) || url.username().is_empty() || is_misread {
        return Err(FORM.into());
    }
    let password = decode(url.password().unwrap_or_default());
    let secret = password.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    let secret = secret.filter(|name| secrets::check_name(name).is_ok());
    if secret.is_none() && !password.is_empty() || url.query_pairs().any(|(key, _)| key == "password") {
        return Err(format!("a password does not belong in the URL: store it with `toolcrib secret set`, and {FORM}"));
    }

    let (mut mode, mut roots) = (None, None::<PathBuf>);
    for (key, value) in url.query_pairs() {
        match &*key {
            "sslmode" | "ssl-mode" => mode = Some(value.parse()?),
            "sslrootcert" | "ssl-ca" if value == "system" => mode = Some(Mode::VerifyFull),
            "sslrootcert" | "ssl-ca" => {
                let path = expand_tilde(value.as_ref().as_ref()).ok().filter(|path| path.is_absolute());
                roots = Some(path.ok_or("`sslrootcert` must be an absolute path, or start with `~`")?);
            }
            _ => return Err(format!("the URL's options are `sslmode` and `sslrootcert`, and not `{key}`")),
        }
    }
    let is_local = address::is_localhost(&host) || host.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
    let mode = mode.unwrap_or(if is_local && roots.is_none() { Mode::Prefer } else { Mode::VerifyFull });
    Ok(Address {
        dialect,
        host,
        port: url.port().unwrap_or(port),
        user: decode(url.username()),
        password: secret.unwrap_or_default().into(),
        database: decode(url.path().trim_start_matches('/')),
        tls: Tls { mode, roots },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_server_on_this_machine_goes_unverified_by_default() {
        let mode = |url| parse(url).unwrap().tls.mode;
        assert_eq!(mode("postgresql://app@db.test/shop"), Mode::VerifyFull);
        assert_eq!(mode("mysql://app@127.0.0.1.db.test/shop"), Mode::VerifyFull);
        assert_eq!(mode("mysql://app@[::1]/shop"), Mode::Prefer);
        assert_eq!(mode("mysql://app@db.test/shop?ssl-mode=REQUIRED"), Mode::Require);
    }

    #[test]
    fn a_written_password_is_refused_and_not_repeated() {
        for rest in
            ["app:hunter2@db.test", "app:1?hunter2@db.test", "app:${X:-hunter2}@db.test", "a@b?password=hunter2"]
        {
            let reason = check_url(&format!("postgresql://{rest}")).unwrap_err();
            assert!(reason.contains("${SECRET}") && !reason.contains("hunter2"), "{reason}");
        }
    }
}
