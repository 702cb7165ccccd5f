//! Random file operations by three kinds of tool, with the server killed at random points, can all be undone.

use std::time::Duration;

use fastrand::Rng;

use super::*;

const PATHS: [&str; 10] = ["a", "b", "large", "link", "d", "d/a", "d/e", "d/e/b", "f", "f/a"];

fn plant(home: &Home) {
    for (path, mode) in [("a", 0o644), ("b", 0o755), ("d/a", 0o600), ("d/e/b", 0o640)] {
        chmod(home.write(path, format!("{path}\n")), mode);
    }
    home.write("large", "a line\n".repeat(30_000));
    chmod(home.workspace().join("d/e"), 0o750);
    symlink("d/a", home.workspace().join("link")).unwrap();
}

fn python_statement(random: &mut Rng) -> String {
    let ([a, b], number) = ([(); 2].map(|()| PATHS[random.usize(..PATHS.len())]), random.u16(..));
    match random.u8(..12) {
        0 => format!("open('{a}', 'w').write('{number}' * {})", [1, 40_000][random.usize(..2)]),
        1 => format!("open('{a}', 'a').write('{number}')"),
        2 => format!("open('{a}', 'r+').write('{number}')"),
        3 => format!("os.truncate('{a}', {})", number % 9),
        4 => format!("os.remove('{a}')"),
        5 | 6 => format!("os.replace('{a}', '{b}')"),
        7 => format!("os.makedirs('{a}')"),
        8 => format!("shutil.rmtree('{a}')"),
        9 => format!("shutil.copy('{a}', '{b}')"),
        10 => format!("f = open('{a}', 'a'); os.rename('{a}', '{b}'); f.write('{number}'); f.close()"),
        _ => format!("write_file('{a}', content='{number}')"),
    }
}

fn random_call(home: &Home, random: &mut Rng) -> (&'static str, Value) {
    let ([a, b], text) = ([(); 2].map(|()| PATHS[random.usize(..PATHS.len())]), format!("{}\n", random.u16(..)));
    match random.u8(..9) {
        0 => ("write_file", json!({"path": a, "content": text, "append": random.bool()})),
        1 => ("edit_file", json!({"path": a, "old_text": "\n", "new_text": text, "replace_all": true})),
        2 => ("move_file", json!({"source": a, "destination": b})),
        3 => ("delete_file", json!({"path": a, "recursive": true})),
        4 | 5 => ("plain__save-file", json!({"path": home.workspace().join(a), "text": text})),
        _ => {
            let statements = (0..12).map(|_| format!("with suppress(Exception): {}\n", python_statement(random)));
            let imports = "import os, shutil\nfrom contextlib import suppress\n";
            ("run_python", json!({"code": imports.to_owned() + &statements.collect::<String>()}))
        }
    }
}

/// Returns how many changes a kill interrupted.
async fn run(seed: u64) -> usize {
    let (home, mut random) = (Home::new(), Rng::with_seed(seed));
    plant(&home);
    let before = tree(&home.workspace());
    for _ in 0..3 {
        let mut client = serve(&home, "").await;
        for _ in 0..random.usize(2..8) {
            let (tool, arguments) = random_call(&home, &mut random);
            client.call(tool, arguments).await;
        }
        client.python("").await;
        let delay = Duration::from_micros(random.u64(..60_000));
        let keep_calling = async {
            loop {
                let (tool, arguments) = random_call(&home, &mut random);
                client.call(tool, arguments).await;
            }
        };
        let _ = tokio::time::timeout(delay, keep_calling).await;
        client.server.kill().await.unwrap();
    }
    let (after, listed) = (tree(&home.workspace()), changes(&home));
    assert!(after != before, "seed {seed} changed nothing");

    let undone = home.run(&["undo", "--yes", "--since", "1h"]);
    assert_eq!(undone.status, 0, "seed {seed}: {}{}", undone.stdout, undone.stderr);
    assert!(tree(&home.workspace()) == before, "seed {seed}: {}", undone.stdout);
    undo(&home, &[&changes(&home).last().unwrap()["id"].to_string()]);
    let staged = |path: &PathBuf| path.to_string_lossy().contains(".toolcrib-");
    assert!(tree(&home.workspace()).into_iter().eq(after.into_iter().filter(|it| !staged(&it.0))), "seed {seed}");
    listed.iter().filter(|change| change["interrupted"] == true).count()
}

#[tokio::test]
async fn whatever_was_done_and_wherever_the_server_died_the_tree_comes_back() {
    let (mut seed, mut interrupted) = (0, 0);
    let seeds = std::env::var("TOOLCRIB_TEST_SEEDS").map_or(8, |count| count.parse().unwrap());
    while seed < seeds || interrupted < 3 {
        seed += 1;
        assert!(seed < seeds + 100, "no kill lands inside a change");
        interrupted += run(seed).await;
    }
}
