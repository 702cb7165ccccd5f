//! Windows paths as guests spell them, and back. These are functions of text alone, so every platform tests them.
//!
//! `C:\notes` is `/C:/notes`, and `\\server\share` is `/UNC:/server/share`.

const SHARES: &str = "/UNC:/";

/// The guest's spelling of an absolute Windows path.
pub fn to_guest(path: &str) -> String {
    let path = path.replace('\\', "/");
    let path = match path
        .strip_prefix("//?/UNC/")
        .or_else(|| path.strip_prefix("//").filter(|it| !it.starts_with("?/")))
    {
        Some(share) => format!("{SHARES}{share}"),
        None => with_capital_drive(path.trim_start_matches("//?/")).map_or_else(|| path.clone(), |it| format!("/{it}")),
    };
    path.trim_end_matches('/').to_owned()
}

/// The Windows path that a guest's absolute path stands for. `None` if it has no drive or share, or has an alias in it.
pub fn to_host(path: &str) -> Option<String> {
    let (root, names) = match path.strip_prefix(SHARES) {
        Some(share) => (r"\\".to_owned(), share.to_owned()),
        None => {
            let path = with_capital_drive(path.strip_prefix('/')?)?;
            (format!(r"{}\", &path[..2]), path[2..].trim_start_matches('/').to_owned())
        }
    };
    (!has_alias(&names)).then(|| root + &names.replace('/', r"\"))
}

/// Whether Windows would take a name in this relative path for another: `a:b` is a stream of `a`, and dots and spaces
/// at the end are dropped. Either would get past `exclude` and the journal.
pub fn has_alias(relative: &str) -> bool {
    let mut names = relative.split(['/', '\\']).filter(|name| !matches!(*name, "." | ".."));
    names.any(|name| name.contains(':') || name.ends_with(['.', ' ']))
}

fn with_capital_drive(path: &str) -> Option<String> {
    match path.as_bytes() {
        [drive, b':'] | [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => {
            Some(path[..1].to_ascii_uppercase() + &path[1..])
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drives_and_shares_survive_the_round_trip() {
        for (written, guest, host) in [
            (r"C:\Users\me", "/C:/Users/me", r"C:\Users\me"),
            (r"\\?\c:\Users\me\", "/C:/Users/me", r"C:\Users\me"),
            (r"D:\", "/D:", r"D:\"),
            (r"\\nas\team\plans", "/UNC:/nas/team/plans", r"\\nas\team\plans"),
            (r"\\?\UNC\nas\team", "/UNC:/nas/team", r"\\nas\team"),
        ] {
            assert_eq!((to_guest(written).as_str(), to_host(guest).as_deref()), (guest, Some(host)));
        }
    }

    #[test]
    fn aliases_and_paths_with_no_drive_lead_nowhere() {
        for path in
            ["/C:/a/.env::$DATA", "/C:/a/.env.", "/C:/a /b", "/C:/a/D:b", "/UNC:/nas/a:b", "/C:a", "/etc", "C:/a"]
        {
            assert_eq!(to_host(path), None, "{path}");
        }
        assert!(!has_alias("./a/../b.txt"));
    }
}
