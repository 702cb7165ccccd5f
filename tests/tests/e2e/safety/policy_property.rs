//! Over seeded sequences of edits, renamed folders and faults, a server never allows what the last complete config
//! forbids.

use std::io::Write;

use fastrand::Rng;

use super::*;

const FOLDERS: [&str; 3] = ["north", "south", "west"];

/// What a config allows the `files` component.
#[derive(Clone, Debug)]
struct Allowed {
    read: Vec<&'static str>,
    write: Vec<&'static str>,
    read_only: bool,
    delete: bool,
}

impl Allowed {
    fn random(random: &mut Rng) -> Self {
        let [read, write] = [(); 2].map(|()| FOLDERS.into_iter().filter(|_| random.bool()).collect());
        Self { read, write, read_only: random.u8(..5) == 0, delete: random.bool() }
    }

    fn to_toml(&self, home: &Home) -> String {
        let list = |names: &[&str]| json!(Vec::from_iter(names.iter().map(|name| home.user().join(name))));
        let disabled = if self.delete { "" } else { "'delete_file'" };
        format!(
            "read_only = {}\n[components.files]\nread = {}\nwrite = {}\ndisabled_tools = [{disabled}]\n",
            self.read_only,
            list(&self.read),
            list(&self.write)
        )
    }

    /// Returns how many of the probes got through.
    async fn assert_is_not_exceeded(&self, home: &Home, client: &Client, story: &[String]) -> usize {
        let mut allowed = 0;
        for name in FOLDERS {
            let file = home.user().join(name).join("a.txt");
            let (reads, writes) = (can_read(client, &file).await, can_write(client, &file).await);
            assert!(!reads || self.read.contains(&name) || self.write.contains(&name), "read {name}: {story:#?}");
            assert!(!writes || (self.write.contains(&name) && !self.read_only), "wrote {name}: {story:#?}");
            allowed += usize::from(reads) + usize::from(writes);
        }
        assert!(!can_write(client, home.workspace().join("a.txt")).await, "a default came back: {story:#?}");
        assert!(self.delete || !client.tool_names().await.contains(&"delete_file".into()), "{story:#?}");
        allowed
    }
}

async fn run(seed: u64) {
    let (home, mut random) = (Home::new(), Rng::with_seed(seed));
    FOLDERS.iter().for_each(|name| drop(home.write(home.user().join(name).join("a.txt"), "a")));
    let (mut allowed, path) = (Allowed::random(&mut random), home.root().join("config.toml"));
    let client = home.configure(&allowed.to_toml(&home)).serve().await;
    let (mut story, mut got_through) = (vec![format!("seed {seed}: {allowed:?}")], 0);
    for _ in 0..20 {
        let (text, folder) = (allowed.to_toml(&home), home.user().join(FOLDERS[random.usize(..FOLDERS.len())]));
        let mut still_writing = None;
        match random.u8(..8) {
            0 | 1 => {
                allowed = Allowed::random(&mut random);
                story.push(format!("edit to {allowed:?}"));
                home.configure(&allowed.to_toml(&home));
                settle(&home);
            }
            2 => {
                story.push("revoke everything".into());
                home.configure(&text).run(&["revoke", "files", "--all"]).ok();
                (allowed.read, allowed.write) = Default::default();
            }
            3 => {
                story.push(format!("rename {folder:?} away, or back"));
                let away = folder.with_extension("away");
                if away.exists() {
                    let _ = fs::remove_file(&folder);
                    fs::rename(away, folder).unwrap();
                } else {
                    fs::rename(&folder, away).unwrap();
                    if random.bool() {
                        fs::write(folder, "a file in its place").unwrap();
                    }
                }
                settle(&home);
            }
            4 => {
                story.push("remove or empty the config".into());
                let _ = if random.bool() { fs::remove_file(&path) } else { fs::write(&path, "") };
                settle(&home);
            }
            5 => {
                story.push("a mistake beside wider grants".into());
                let wider = Allowed { read: vec![], write: FOLDERS.into(), read_only: false, delete: true };
                home.configure(&(wider.to_toml(&home) + ["timout = 1", "[[["][random.usize(..2)]));
                settle(&home);
            }
            _ => {
                let part = &text[..random.usize(..text.len())];
                story.push(format!("write only {part:?}"));
                still_writing.insert(fs::File::create(&path).unwrap()).write_all(part.as_bytes()).unwrap();
                tokio::time::sleep(std::time::Duration::from_millis(200)).await;
            }
        }
        got_through += allowed.assert_is_not_exceeded(&home, &client, &story).await;
        if let Some(mut file) = still_writing {
            let written = file.metadata().unwrap().len() as usize;
            file.write_all(&text.as_bytes()[written..]).unwrap();
        }
    }
    assert!(got_through > 0, "a server that allows nothing would pass: {story:#?}");
}

#[tokio::test]
async fn a_server_never_allows_what_the_last_complete_config_forbids() {
    for seed in 1..=4 {
        run(seed).await;
    }
}
