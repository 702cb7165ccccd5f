//! Which SQL a guest may run. Anything not listed is refused.

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};

/// Pragmas that only report, whatever their argument.
const REPORTS: [&str; 13] = [
    "collation_list",
    "data_version",
    "foreign_key_check",
    "foreign_key_list",
    "function_list",
    "index_info",
    "index_list",
    "index_xinfo",
    "integrity_check",
    "quick_check",
    "table_info",
    "table_list",
    "table_xinfo",
];

/// Pragmas that may be read, but that would change the host's set-up if given a value.
const READABLE: [&str; 7] =
    ["auto_vacuum", "encoding", "freelist_count", "journal_mode", "page_count", "page_size", "schema_version"];

/// Pragmas that belong to a database's owner.
const OWNED: [&str; 4] = ["application_id", "defer_foreign_keys", "foreign_keys", "user_version"];

/// These take native code or raw pointers.
const DANGEROUS_FUNCTIONS: [&str; 2] = ["fts3_tokenizer", "load_extension"];

const MODULES: [&str; 3] = ["fts5", "fts5vocab", "rtree"];

pub fn authorize(context: &AuthContext<'_>, writable: bool) -> Authorization {
    use AuthAction as Action;
    let among = |names: &[&str], name: &str| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    // Temporary objects would outlive the call on a pooled connection, and escape the quota.
    let may_define = writable && context.database_name != Some("temp");
    let allowed = match context.action {
        Action::Select
        | Action::Read { .. }
        | Action::Recursive
        | Action::Transaction { .. }
        | Action::Savepoint { .. } => true,
        Action::Function { function_name } => !among(&DANGEROUS_FUNCTIONS, function_name),
        Action::Pragma { pragma_name: name, pragma_value: value } => {
            among(&REPORTS, name)
                || (among(&READABLE, name) && value.is_none())
                || (among(&OWNED, name) && (writable || value.is_none()))
        }
        // Virtual tables prepare these even to be read. A read-only connection never runs them.
        Action::Insert { .. } | Action::Update { .. } | Action::Delete { .. } => true,
        Action::CreateVtable { module_name, .. } => may_define && among(&MODULES, module_name),
        Action::CreateTable { .. }
        | Action::CreateIndex { .. }
        | Action::CreateView { .. }
        | Action::CreateTrigger { .. }
        | Action::AlterTable { .. }
        | Action::DropTable { .. }
        | Action::DropIndex { .. }
        | Action::DropView { .. }
        | Action::DropTrigger { .. }
        | Action::DropVtable { .. }
        | Action::Reindex { .. }
        | Action::Analyze { .. } => may_define,
        // Notably ATTACH, which is also how VACUUM INTO arrives.
        _ => false,
    };
    if allowed { Authorization::Allow } else { Authorization::Deny }
}
