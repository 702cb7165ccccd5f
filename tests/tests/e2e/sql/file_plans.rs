//! The host sorts and indexes a file's rows itself, so its answers are compared with those from a real table.

use super::*;

/// `{t}` stands for the table.
const QUERIES: [&str; 20] = [
    "SELECT word, count(*), sum(n) FROM {t} GROUP BY word",
    "SELECT word, real, count(*) FROM {t} GROUP BY word, real ORDER BY word DESC, real",
    "SELECT real, count(*) FROM {t} GROUP BY real ORDER BY real DESC",
    "SELECT lower(word), count(*) FROM {t} GROUP BY word COLLATE NOCASE",
    "SELECT DISTINCT n, word FROM {t} ORDER BY 1, 2",
    "SELECT count(DISTINCT word), count(DISTINCT real), min(real), max(word) FROM {t}",
    "SELECT n FROM {t} ORDER BY n NULLS LAST LIMIT 5",
    "SELECT n FROM {t} ORDER BY n DESC NULLS FIRST LIMIT 5 OFFSET 3000",
    "SELECT word FROM {t} ORDER BY word COLLATE NOCASE DESC, word LIMIT 1 OFFSET 9000",
    "SELECT id FROM {t} ORDER BY real, id DESC LIMIT 7",
    "SELECT count(*) FROM {t} WHERE n = '3' AND real = 0",
    "SELECT count(*) FROM {t} WHERE word = 7 OR word = 'A' COLLATE NOCASE OR n IS NULL",
    "SELECT n, count(*) FROM {t} WHERE n IN (1, '1', 2.0, NULL) GROUP BY n ORDER BY n DESC",
    "SELECT count(*) FROM {t} WHERE word IN (7, '07', 'a') AND n IN (1, 2)",
    "SELECT count(*) FROM {t} WHERE (n, word) IN (VALUES (1, 'a'), (2, '7'))",
    "SELECT count(*), sum(b.id) FROM {t} a JOIN {t} b ON a.word = b.id",
    "SELECT count(*), sum(b.id) FROM {t} a JOIN {t} b ON b.word = a.id",
    "SELECT count(*), count(b.id) FROM {t} a LEFT JOIN {t} b ON a.real = b.id",
    "SELECT count(*), count(a.id) FROM {t} a FULL JOIN pets b ON a.id = b.age - 5",
    "SELECT sum(place) FROM (SELECT rank() OVER (PARTITION BY word ORDER BY real) AS place FROM {t})",
];

#[tokio::test]
async fn a_file_gives_the_same_answers_as_a_table_with_its_rows() {
    let home = Home::new();
    let (writer, mut text) = (pets(&home, "pets.db"), String::from("id,n,real,word\n"));
    writer.execute_batch("CREATE TABLE t (id INTEGER, n INTEGER, real REAL, word TEXT); BEGIN").unwrap();
    for id in 1..20_000 {
        let n = ["1", "2", "3", "-4", ""][id % 5];
        let real = ["0.0", "-0.0", "-1.5", "2", "1e300", "-2.5", ""][id % 7];
        let word = ["a", "A", "7", "07", "7.0", "é", "b", "ab", "B", "x y", ""][id % 11];
        text += &format!("{id},{n},{real},{word}\n");
        let insert = "INSERT INTO t VALUES (?, nullif(?, ''), nullif(?, ''), nullif(?, ''))";
        writer.execute(insert, (id as i64, n, real, word)).unwrap();
    }
    writer.execute_batch("COMMIT").unwrap();
    home.write("t.csv", text);
    let client = home.serve().await;
    for query in QUERIES {
        let on = async |table| rows(&client, &query.replace("{t}", table)).await;
        assert_eq!(on("'t.csv'").await, on("t").await, "{query}");
    }
}
