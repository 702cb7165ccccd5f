//! What an edit does to the text of `config.toml`.

use std::process::Stdio;

use toolcrib_tests::assert_has;

use super::*;

#[track_caller]
fn assert_edit(before: &str, line: &str, after: &str) {
    let home = Home::new();
    say(home.configure(before), line);
    assert_eq!(config(&home), after);
}

const LIST: &str =
    "[components.fetch] # mine\nnet = [ # origins\n  'https://a.test', # first\n  'https://B.test/', # second\n]\n";

#[test]
fn an_entry_joins_a_list_in_its_layout() {
    let added = LIST.replace("second\n", "second\n  \"https://c.test\",\n");
    assert_edit(LIST, "grant fetch --net https://c.test", &added);
    assert_edit(&LIST.replace("/',", "/'"), "grant fetch --net https://c.test", &added);
    assert_edit(&LIST.replace('\n', "\r\n"), "grant fetch --net https://c.test", &added.replace('\n', "\r\n"));
}

#[test]
fn an_entry_leaves_a_list_and_no_comment_goes_or_changes_owner() {
    assert_edit(LIST, "revoke fetch --net https://a.test", &LIST.replace("'https://a.test', ", ""));
    assert_edit(LIST, "revoke fetch --net https://b.test", &LIST.replace("'https://B.test/', ", ""));
    let short = "[components.fetch]\nnet = ['public', 'https://a.test'] # both\n";
    assert_edit(short, "revoke fetch --net public", &short.replace("'public', ", ""));
}

#[test]
fn a_new_table_goes_below_everything() {
    assert_edit(
        "# Only a note\n",
        "grant calculator --database",
        "# Only a note\n\n[components.calculator]\ndatabase = true\n",
    );
    let before = "[components.sql]\ntimeout = '5s'\n\n[audit]\narguments = true\n";
    assert_edit(
        before,
        "grant calculator --database",
        &format!("{before}\n[components.calculator]\ndatabase = true\n"),
    );
}

#[test]
fn remove_keeps_the_comments_around_a_table() {
    let before = "# My config\n\n[components.old]\ndatabase = true # why\n\n[[components.old.secrets]]\norigin = 'https://a.test'\n\
                  header = 'A'\nvalue = '#1'\n\n# SQL\n[components.sql]\ntimeout = '5s'\n# end\n";
    assert_edit(before, "remove old", "# My config\n# why\n\n# SQL\n[components.sql]\ntimeout = '5s'\n# end\n");
}

#[test]
fn every_way_to_write_a_table_can_be_edited() {
    let spellings = [
        "components = { fetch = { net = ['https://a.test'] } } # note",
        "components = {} # note",
        "components.fetch.net = ['https://a.test'] # note",
        "components.sql.timeout = '5s' # note",
        "[components]\nfetch = { secrets = [], env = { A = 'b' } } # note",
        "[components.fetch.env]\nA = 'b' # note",
        "[components.fetch]\nenv.A = 'b' # note\n[audit]",
    ];
    for before in spellings {
        let home = Home::new();
        home.configure(before);
        home.run(&["grant", "fetch", "--net", API, "--env", "A=c", "--header", API, "X-Key: ${KEY:-none}"]).ok();
        assert_has!(granted(&home, "fetch").join(";"), "net https://api.weather.test", "env A", "secret KEY");
        say(&home, "revoke fetch --all");
        assert!(granted(&home, "fetch").is_empty(), "{before}");
        assert_eq!(config(&home).matches("# note").count(), 1, "{}", config(&home));
    }
}

#[test]
fn commands_that_run_at_once_lose_no_edit() {
    let home = Home::new();
    let start = |number| {
        let origin = format!("https://{number}.test");
        home.command(&["grant", "calculator", "--net", &origin]).stderr(Stdio::null()).spawn().unwrap()
    };
    let running: Vec<_> = ('a'..='l').map(start).collect();
    assert!(running.into_iter().all(|mut command| command.wait().unwrap().success()));
    assert_eq!(granted(&home, "calculator").len(), 12);
}

#[cfg(unix)]
#[test]
fn a_linked_config_stays_linked_and_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let home = Home::new();
    let real = download(&home, "dotfiles/toolcrib.toml", "");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, home.root().join("config.toml")).unwrap();
    say(&home, "grant calculator --database");
    assert_has!(home.read(&real), "database = true");
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
}
