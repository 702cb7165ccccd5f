//! `toolcrib call`.

use std::process::Stdio;

use serde_json::json;
use toolcrib_tests::{Home, Run, assert_has};

fn unruly() -> Home {
    let home = Home::new();
    home.drop_in("unruly");
    home
}

#[test]
fn words_are_read_by_the_schema() {
    let home = unruly();
    let echo = |words: &[&str]| home.run(&[&["call", "unruly__echo"], words].concat()).json();
    assert_eq!(echo(&["number=7", "words=1,b"]), json!({"number": 7, "words": ["1", "b"]}));
    assert_eq!(echo(&["number:=7", "words=a,b", "words=c=d"])["words"], json!(["a,b", "c=d"]));
    assert_eq!(home.run(&["call", "calculate", "expression=42"]).json()["result"], "42");

    std::fs::write(home.user().join("sum.txt"), "6 * 7\n").unwrap();
    assert_eq!(home.run(&["call", "calculate", "expression@=sum.txt"]).json()["result"], "42");
}

#[test]
fn json_comes_from_an_argument_or_stdin() {
    let (home, arguments) = (Home::new(), r#"{"expression": "2^70"}"#);
    for (last, input) in [(&[arguments][..], ""), (&["-"], arguments), (&[], arguments)] {
        let run = Run::of(&mut home.command(&[&["call", "calculate"], last].concat()), input);
        assert_eq!(run.json()["result"], "1180591620717411303424");
    }
    let result = home.run(&["call", "calculate", arguments, "--json"]).json();
    assert_eq!((&result["structuredContent"]["exact"], &result["content"][0]["type"]), (&json!(true), &json!("text")));
}

#[test]
fn a_stdin_that_never_closes_does_not_hold_up_a_call_that_needs_no_arguments() {
    let home = Home::new();
    home.write("there.txt", "");
    let mut child =
        home.command(&["call", "list_directory"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let _open = child.stdin.take();
    assert_has!(String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap(), "there.txt");
}

#[test]
fn arguments_that_cannot_be_read_are_wrong_usage() {
    let home = Home::new();
    for (word, complaint) in [
        ("boiler", "is not key=value"),
        ("{query", "not valid JSON"),
        ("[1]", "must be a JSON object"),
        ("limit=few", "`limit` must be of type integer"),
        ("query@=absent.txt", "cannot read absent.txt"),
    ] {
        assert_has!(home.run(&["call", "search_documents", word]).failed(2), complaint);
    }
}

#[test]
fn a_failed_call_ends_with_1_and_leaves_stdout_empty() {
    let home = Home::new();
    for (arguments, complaint) in [
        (&["calculate", "expression=1/0"][..], "zero"),
        (&["calculate", "expresion=1"], "expression"),
        (&["calculte"], "Did you mean `calculate`?"),
        (&["read_file", "path=../../notes.txt"], "toolcrib grant files --read"),
    ] {
        let run = home.run(&[&["call"], arguments].concat());
        assert_eq!(run.stdout, "");
        assert_has!(run.failed(1), "error: ", complaint);
    }
    let run = home.run(&["call", "calculate", "expression=1/0", "--json"]);
    assert_has!(run.stdout, r#""isError": true"#);
    run.failed(1);
}

#[test]
fn images_are_described_or_saved_and_never_dumped() {
    let home = Home::new();
    let chart = ["call", "draw_chart", "kind=bar", "labels=a,b", r#"series={"values":[1,2]}"#];
    let run = home.run(&chart);
    assert_has!(run.stderr, "image/png, 1000×600", "--output");
    assert!(run.ok().len() < 200);

    home.run(&[&chart[..], &["--output", "bars.png"]].concat()).ok();
    assert!(std::fs::read(home.user().join("bars.png")).unwrap().starts_with(b"\x89PNG"));
    assert_has!(home.run(&[&chart[..], &["-o", "absent/bars.png"]].concat()).failed(1), "cannot write absent/bars.png");
}

#[test]
fn a_tools_text_cannot_drive_the_terminal() {
    let home = unruly();
    let hostile = "a\x1b[2J\u{9b}\u{202e}b";
    let warned = home.run(&["call", "unruly__report", &format!("message={hostile}\nerror: forged"), "times=2"]);
    assert_eq!(warned.stderr, "warning: unruly: a\\u{1b}[2J\\u{9b}\\u{202e}b\\nerror: forged\n");

    let echoed = home.run(&["call", "unruly__echo", "number=1", &format!("words={hostile}")]);
    assert!(echoed.stdout.trim_end().bytes().all(|byte| byte.is_ascii_graphic()), "{}", echoed.stdout);
    assert_eq!(echoed.json()["words"][0], hostile);
}

#[cfg(unix)]
#[test]
fn a_terminal_is_shown_the_first_compile_the_progress_and_a_readable_result() {
    use toolcrib_tests::Terminal;
    let home = Home::with_own_cache();
    home.drop_in("hello");
    let greet = || Terminal::start(&home.command(&["call", "hello__greet", "name=Ada"])).finish().ok();
    assert_has!(greet(), "Compiling", "hello (once", "Hello, Ada!");
    assert!(!greet().contains("Compiling"));

    let home = unruly();
    Terminal::start(&home.command(&["call", "unruly__spin"])).expect("unruly__spin: started");
    let shown = Terminal::start(&home.command(&["call", "unruly__echo", "number=3", "words=a"])).finish().ok();
    assert_has!(shown, "number: 3\nwords: [\"a\"]\n");
}

#[cfg(unix)]
#[test]
fn a_tools_question_is_put_to_the_person_at_the_terminal() {
    let home = Home::new();
    home.drop_in("notes").configure("[components.notes]\ndatabase = true\nclient = ['input']");
    let abilities = home.command(&["call", "notes__abilities"]);
    assert_has!(toolcrib_tests::Terminal::start(&abilities).finish().ok(), "[true, false, false]");
    assert_eq!(home.run(&["call", "notes__abilities"]).json()["result"][0], false);

    // It asks again whatever the answer, so the second question shows that the first answer arrived.
    let mut terminal = toolcrib_tests::Terminal::start(&home.command(&["call", "notes__nag"]));
    terminal.expect("Tool asks Really?").answer("[Y/n]", "n").expect("Tool asks Really?");
}
