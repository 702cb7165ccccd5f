//! Scripts that handle users' files: nothing is harmed, and nothing fails in silence.

use super::*;

#[tokio::test]
async fn a_guarded_cell_is_still_text_after_parsing_and_saving() {
    let (home, client) = serve("").await;
    client.ok("write_file", json!({"path": "a.csv", "data": [{"a": "=1+1", "b": "@SUM(A1)", "c": "+1 555"}]})).await;
    let parsed = client.ok("read_file", json!({"path": "a.csv", "parse": true})).await;
    assert_eq!(parsed["data"], json!([{"a": "'=1+1", "b": "'@SUM(A1)", "c": "+1 555"}]));
    assert_has!(parsed["note"].as_str().unwrap(), "Row 2 has a ' before a formula");
    let code = "
import openpyxl
rows = read_file('a.csv', parse=True)['data']
write_file('b.csv', data=rows)
book = openpyxl.Workbook()
book.active.append([*rows[0].values(), '=2+2'])
book.save('a.xlsx')
result = [cell.data_type for cell in openpyxl.load_workbook('a.xlsx').active[1]]";
    assert_eq!(result(&client, code).await, json!(["s", "s", "s", "f"]));
    assert_eq!(home.read("b.csv"), home.read("a.csv"));
}

#[tokio::test]
async fn changing_permissions_is_an_error_and_copying_still_works() {
    let (home, client) = serve("").await;
    home.write("a.txt", "text");
    for code in ["os.chmod('a.txt', 0o600)", "pathlib.Path('a.txt').chmod(0o600)", "shutil.copymode('a.txt', 'a.txt')"]
    {
        assert_has!(
            error(&client, &format!("import os, pathlib, shutil\n{code}")).await,
            "cannot change a file's permissions"
        );
    }
    let code = "
import os, shutil, tarfile, tempfile
os.mkdir('d')
shutil.copy('a.txt', 'd')
shutil.copy2('a.txt', 'd/b.txt')
shutil.copytree('d', 'e')
with tarfile.open('e.tar', 'w') as archive:
    archive.add('e')
with tarfile.open('e.tar') as archive, tempfile.TemporaryDirectory() as folder:
    archive.extractall(folder)
    result = sorted(os.listdir(folder + '/e'))";
    assert_eq!(result(&client, code).await, json!(["a.txt", "b.txt"]));
}

/// Other systems refuse a name that is not Unicode.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_name_that_is_not_unicode_costs_that_entry_alone_in_every_tool() {
    use std::os::unix::ffi::OsStrExt;

    let (home, client) = serve("").await;
    let names: Vec<_> = (0..20).map(|number| format!("{number:02}.txt")).collect();
    names.iter().for_each(|name| drop(home.write(name, "needle")));
    for odd in [&b"caf\xe9.txt"[..], b"\xff.db", b"m\xfcll/inner.txt"] {
        home.write(std::ffi::OsStr::from_bytes(odd), "needle");
    }
    rusqlite::Connection::open(home.workspace().join("shop.db")).unwrap().execute_batch("CREATE TABLE t (a)").unwrap();

    for listing in ["glob.glob('[0-9]*.txt')", "[n for n in os.listdir() if n[0].isdigit()]"] {
        assert_eq!(result(&client, &format!("import glob, os\nresult = sorted({listing})")).await, json!(names));
    }
    let found = client.ok("search_files", json!({"glob": "*.txt", "text": "needle"})).await;
    assert_eq!(found["matches"].as_array().unwrap().len(), names.len());
    let imported = client.ok("import_documents", json!({"path": "."})).await;
    assert_eq!(imported["added"], names.len());
    let described = client.ok("describe_database", json!({})).await;
    assert_eq!(described["databases"], json!(["shop.db"]));
    let listed = client.ok("list_directory", json!({})).await;
    for note in [&found["note"], &imported["skipped"], &described["note"], &listed["note"]] {
        assert_has!(note.to_string(), "not Unicode");
    }
}
