//! What the demo shows. Each step is a `toolcrib call` that a reader could type.

use serde_json::Value;

use crate::cli::session::reply;
use crate::client::Reply;

pub struct Step {
    pub heading: &'static str,
    pub tool: &'static str,
    pub words: &'static [&'static str],
    pub expect: Expect,
    /// The lines that sum up a result.
    pub sum_up: fn(&Reply, &Value) -> Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Expect {
    Success,
    /// It succeeds, and is then undone.
    Undo,
    Denial,
    /// It needs the network, so it may fail through no fault of ours.
    Network,
}

/// Stands for the first address that the search found.
pub const FOUND_URL: &str = "url=FOUND";

/// The database in the demo's workspace.
pub const SHOP: &str = "
    CREATE TABLE sales (month TEXT, item TEXT, amount INTEGER);
    INSERT INTO sales VALUES
        ('Jan', 'saw', 120), ('Jan', 'drill', 340), ('Feb', 'saw', 150),
        ('Feb', 'drill', 410), ('Mar', 'saw', 90), ('Mar', 'drill', 620);";

pub const STEPS: &[Step] = &[
    Step {
        heading: "Exact arithmetic, in a sandbox that can reach nothing",
        tool: "calculate",
        words: &["expression=2^100 + 0.1 * 3"],
        expect: Expect::Success,
        sum_up: |_, data| vec![plain(&data["result"])],
    },
    Step {
        heading: "A document store, with a database of its own",
        tool: "add_document",
        words: &["content=The boiler is serviced every March."],
        expect: Expect::Success,
        sum_up: |_, data| vec![format!("saved as document {}", plain(&data["id"]))],
    },
    Step {
        heading: "",
        tool: "search_documents",
        words: &["query=when is the boiler due?", "limit=1"],
        expect: Expect::Success,
        sum_up: |_, data| each(&data["results"], |hit| plain(&hit["snippet"])),
    },
    Step {
        heading: "Files, in the workspace and nowhere else",
        tool: "write_file",
        words: &["path=stock.csv", r#"data=[{"item":"saw","left":4}]"#],
        expect: Expect::Success,
        sum_up: |_, data| vec![format!("wrote {}", plain(&data["path"]))],
    },
    Step {
        heading: "",
        tool: "read_file",
        words: &["path=stock.csv"],
        expect: Expect::Success,
        sum_up: |_, data| plain(&data["text"]).lines().map(str::to_owned).collect(),
    },
    Step {
        heading: "Every change can be seen, and taken back",
        tool: "edit_file",
        words: &["path=stock.csv", "old_text=saw,4", "new_text=saw,0"],
        expect: Expect::Undo,
        sum_up: |_, data| vec![format!("edited {}", plain(&data["path"]))],
    },
    Step {
        heading: "Read-only SQL, on databases and on files such as CSV",
        tool: "query_sql",
        words: &["database=shop.db", "query=SELECT item, sum(amount) FROM sales GROUP BY item"],
        expect: Expect::Success,
        sum_up: |_, data| each(&data["rows"], |row| format!("{:6} {}", plain(&row[0]), row[1])),
    },
    Step {
        heading: "",
        tool: "query_sql",
        words: &["database=shop.db", r#"query=SELECT item, median(amount) FROM sales JOIN "stock.csv" USING (item)"#],
        expect: Expect::Success,
        sum_up: |_, data| each(&data["rows"], |row| format!("{:6} {}", plain(&row[0]), row[1])),
    },
    Step {
        heading: "Python, which calls the other tools as functions",
        tool: "run_python",
        words: &[r#"code=rows = query_sql(query="SELECT amount FROM sales", database="shop.db")["rows"]
result = f"{len(rows)} sales, the largest {max(rows)[0]}""#],
        expect: Expect::Success,
        sum_up: |_, data| vec![plain(&data["result"])],
    },
    Step {
        heading: "Charts, returned as images",
        tool: "draw_chart",
        words: &["kind=bar", "labels=Jan,Feb,Mar", r#"series={"values":[460,560,710]}"#],
        expect: Expect::Success,
        sum_up: |reply, _| reply.media().map(|(mime_type, base64)| reply::describe_media(mime_type, base64)).collect(),
    },
    Step {
        heading: "The web, through granted origins alone",
        tool: "web_search",
        words: &["query=WebAssembly", "limit=2"],
        expect: Expect::Network,
        sum_up: |_, data| each(&data["results"], |hit| format!("{}  {}", plain(&hit["title"]), plain(&hit["url"]))),
    },
    Step {
        heading: "",
        tool: "fetch_url_text",
        words: &[FOUND_URL, "max_chars=500"],
        expect: Expect::Network,
        sum_up: |_, data| vec![plain(&data["title"])],
    },
    Step {
        heading: "",
        tool: "search_github_repos",
        words: &["username=bytecodealliance", "limit=2"],
        expect: Expect::Network,
        sum_up: |_, data| {
            each(&data["repositories"], |repo| format!("{}  {} stars", plain(&repo["name"]), repo["stars"]))
        },
    },
    Step {
        heading: "What was not granted is denied, with the way to allow it",
        tool: "read_file",
        words: &["path=../private/diary.txt"],
        expect: Expect::Denial,
        sum_up: |_, _| Vec::new(),
    },
];

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn each(list: &Value, line: fn(&Value) -> String) -> Vec<String> {
    list.as_array().into_iter().flatten().map(line).collect()
}
