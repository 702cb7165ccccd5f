//! The SQL that asks each dialect what a database holds.

use crate::host::Dialect;

/// Every query but `tables` takes a table's name as its one parameter.
pub struct Catalog {
    /// Name and kind, without the server's own.
    pub tables: &'static str,
    /// Name, type, whether it is in the primary key, whether it is NOT NULL, and default.
    pub columns: &'static str,
    /// One line for each.
    pub foreign_keys: &'static str,
    /// One line for each, but for the primary key.
    pub indexes: &'static str,
    /// The statement that creates it. MySQL has a command for this, which takes no parameter.
    pub definition: Option<&'static str>,
}

pub fn of(dialect: Dialect) -> &'static Catalog {
    match dialect {
        Dialect::Sqlite => &SQLITE,
        Dialect::Postgresql => &POSTGRESQL,
        Dialect::Mysql => &MYSQL,
    }
}

const SQLITE: Catalog = Catalog {
    tables: r"
        SELECT name, type FROM pragma_table_list
        WHERE schema = 'main' AND type != 'shadow' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
        ORDER BY name COLLATE NOCASE",
    // `xinfo` includes generated columns. Hidden kind 1 is a virtual table's machinery.
    columns: r#"SELECT name, type, pk, "notnull", dflt_value FROM pragma_table_xinfo(?) WHERE hidden != 1"#,
    foreign_keys: r#"
        SELECT '(' || group_concat("from", ', ' ORDER BY seq) || ') REFERENCES ' || "table"
            || coalesce('(' || group_concat("to", ', ' ORDER BY seq) || ')', '')
        FROM pragma_foreign_key_list(?) GROUP BY id ORDER BY id DESC"#,
    indexes: r#"
        SELECT iif(list."unique", 'UNIQUE ', '') || iif(list.origin = 'c', list.name || ' ', '')
            || '(' || group_concat(coalesce(part.name, '<expression>'), ', ' ORDER BY part.seqno) || ')'
            || iif(list.partial, ' on some rows', '')
        FROM pragma_index_list(?) AS list, pragma_index_info(list.name) AS part
        WHERE list.origin != 'pk' GROUP BY list.name ORDER BY list.name"#,
    definition: Some("SELECT sql FROM sqlite_schema WHERE name = ? AND type IN ('table', 'view')"),
};

/// Names come quoted and with their schema where SQL needs that.
const POSTGRESQL: Catalog = Catalog {
    tables: "
        SELECT c.oid::regclass::text, CASE WHEN relkind IN ('v', 'm') THEN 'view' WHEN relkind = 'f' THEN 'virtual'
            ELSE 'table' END
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
            AND nspname !~ '^pg_' AND nspname != 'information_schema'
            AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
        ORDER BY NOT pg_table_is_visible(c.oid), nspname, relname",
    columns: "
        SELECT quote_ident(attname), format_type(atttypid, atttypmod),
            (SELECT count(*) FROM pg_index WHERE indrelid = attrelid AND indisprimary AND attnum = ANY (indkey)),
            attnotnull::int, pg_get_expr(adbin, adrelid)
        FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
        WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
    foreign_keys: "
        SELECT substr(pg_get_constraintdef(oid), length('FOREIGN KEY ') + 1) FROM pg_constraint
        WHERE conrelid = $1::regclass AND contype = 'f' AND conparentid = 0 ORDER BY conname",
    indexes: r"
        SELECT CASE WHEN indisunique THEN 'UNIQUE ' ELSE '' END || indexrelid::regclass::text || ' '
            || substring(pg_get_indexdef(indexrelid) FROM ' USING \w+ (.*)')
        FROM pg_index WHERE indrelid = $1::regclass AND NOT indisprimary ORDER BY 1",
    definition: Some(
        "SELECT CASE WHEN relkind IN ('v', 'm')
            THEN format(E'CREATE VIEW %s AS\n%s', c.oid::regclass, rtrim(pg_get_viewdef(c.oid), ';'))
            ELSE format(E'CREATE TABLE %s (\n  %s\n)', c.oid::regclass, concat_ws(E',\n  ',
                (SELECT string_agg(concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
                    CASE WHEN attnotnull THEN 'NOT NULL' END), E',\n  ' ORDER BY attnum)
                 FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
                (SELECT string_agg(pg_get_constraintdef(k.oid), E',\n  ' ORDER BY conname)
                 FROM pg_constraint k WHERE conrelid = c.oid AND contype IN ('p', 'u', 'f', 'c')))) END
         FROM pg_class c WHERE c.oid = $1::regclass",
    ),
};

const MYSQL: Catalog = Catalog {
    tables: "
        SELECT table_name, IF(table_type LIKE '%VIEW', 'view', 'table') FROM information_schema.tables
        WHERE table_schema = DATABASE() ORDER BY table_name",
    columns: "
        SELECT column_name, column_type, column_key = 'PRI', is_nullable = 'NO', NULLIF(column_default, 'NULL')
        FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ? ORDER BY ordinal_position",
    foreign_keys: "
        SELECT CONCAT('(', GROUP_CONCAT(column_name ORDER BY ordinal_position SEPARATOR ', '), ') REFERENCES ',
            referenced_table_name, '(', GROUP_CONCAT(referenced_column_name ORDER BY ordinal_position SEPARATOR ', '), ')')
        FROM information_schema.key_column_usage
        WHERE table_schema = DATABASE() AND table_name = ? AND referenced_table_name IS NOT NULL
        GROUP BY constraint_name, referenced_table_name ORDER BY constraint_name",
    indexes: "
        SELECT CONCAT(IF(non_unique, '', 'UNIQUE '), index_name, ' (',
            GROUP_CONCAT(COALESCE(column_name, '<expression>') ORDER BY seq_in_index SEPARATOR ', '), ')')
        FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name = ? AND index_name != 'PRIMARY'
        GROUP BY index_name, non_unique ORDER BY index_name",
    definition: None,
};
