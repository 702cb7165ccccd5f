//! A cached table as an eponymous virtual table, which needs no `CREATE` and so works on a read-only connection.

#![expect(unsafe_code, reason = "rusqlite's traits for virtual tables are unsafe to implement")]

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_int};
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rusqlite::vtab::{
    Context, DistinctMode, Filters, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabCursor,
    escape_double_quote,
};
use rusqlite::{Error, Result, ffi};

use super::file::{Position, Table};
use super::index::{self, HashIndex};

/// How many rows of a lookup are fetched into the processor's cache together.
const PREFETCHED_ROWS: usize = 64;

pub fn attach(sqlite: &rusqlite::Connection, name: &str, path: &Path) -> Result<()> {
    const MODULE: Module<FileTable> = Module::eponymous_only_module();
    let table = Table::open(path).map_err(|error| failure(name, &error))?;
    sqlite.create_module(name, &MODULE, Some(Arc::new(table)))
}

fn failure(name: &str, error: &io::Error) -> Error {
    Error::ModuleError(format!("cannot read '{name}': {error}"))
}

/// How a cursor goes through the rows. Its place in [`FileTable::plans`] is SQLite's `idxNum`.
#[derive(PartialEq)]
enum Plan {
    Scan,
    /// By columns, each with whether it descends.
    Sorted(Vec<(usize, bool)>),
    /// Those with given values in these columns.
    Lookup(Vec<usize>),
}

/// What a plan has built. It outlives a cursor, because a subquery opens one for each outer row.
enum Index {
    None,
    Sorted(Vec<Position>),
    Hash(HashIndex),
}

#[repr(C)]
struct FileTable {
    base: ffi::sqlite3_vtab,
    name: String,
    table: Arc<Table>,
    plans: RefCell<Vec<(Plan, Option<Arc<Index>>)>>,
}

// SAFETY: the pointers in `base` are SQLite's, and it uses them only on the thread that has the connection.
unsafe impl Send for FileTable {}

impl FileTable {
    fn checked<T>(&self, outcome: io::Result<T>) -> Result<T> {
        outcome.map_err(|error| failure(&self.name, &error))
    }

    /// The columns that the query compares with `=`, whose values SQLite is told to pass to `filter`.
    fn claim_equalities(info: &mut IndexInfo) -> Result<Vec<usize>> {
        let mut claimed = Vec::new();
        for (at, constraint) in info.constraints().enumerate() {
            if constraint.is_usable()
                && constraint.operator() == IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ
                && let Ok(column) = usize::try_from(constraint.column())
                && info.collation(at)?.eq_ignore_ascii_case("BINARY")
            {
                claimed.push((at, column));
            }
        }
        // Each IN multiplies the lookups by its length, so one is used, and only if nothing else is.
        let (lists, mut claimed): (Vec<_>, Vec<_>) =
            claimed.into_iter().partition(|(at, _)| info.is_in_constraint(*at).unwrap_or(true));
        if claimed.is_empty() {
            claimed.extend(lists.first());
        }
        for (argument, (at, _)) in (1..).zip(&claimed) {
            info.constraint_usage(*at).set_argv_index(argument);
        }
        Ok(claimed.into_iter().map(|(_, column)| column).collect())
    }

    /// The order that the query wants, unless SQLite is better at it: with a LIMIT it sorts few of the rows.
    fn useful_order(&self, info: &IndexInfo) -> Result<Option<Vec<(usize, bool)>>> {
        let terms = info.order_bys().map(|term| Some((usize::try_from(term.column()).ok()?, term.is_order_by_desc())));
        let Some(order) = terms.collect::<Option<Vec<_>>>().filter(|order| !order.is_empty()) else { return Ok(None) };
        let columns: Vec<_> = order.iter().map(|(column, _)| *column).collect();
        let (sampled, distinct) = self.checked(index::sample(&self.table, &columns))?;
        Ok((info.distinct() == DistinctMode::Grouped || distinct * 2 <= sampled).then_some(order))
    }

    fn index(&self, plan: usize) -> Result<Arc<Index>> {
        let (plan, built) = &mut self.plans.borrow_mut()[plan];
        if let Some(index) = built {
            return Ok(Arc::clone(index));
        }
        let index = self.checked(match plan {
            Plan::Scan => Ok(Index::None),
            Plan::Sorted(order) => index::sorted(&self.table, order).map(Index::Sorted),
            Plan::Lookup(columns) => HashIndex::new(&self.table, columns).map(Index::Hash),
        })?;
        Ok(Arc::clone(built.insert(Arc::new(index))))
    }
}

// SAFETY: the struct is `repr(C)` and begins with `sqlite3_vtab`.
unsafe impl VTab for FileTable {
    type Aux = Arc<Table>;
    type Cursor<'a> = Cursor<'a>;

    fn connect(
        _: &mut VTabConnection,
        table: Option<&Arc<Table>>,
        name: &str,
        _: &str,
        _: &str,
        _: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let table = Arc::clone(table.expect("`attach` gives every module its table"));
        let columns = table.summary.columns.iter();
        let columns: Vec<_> = columns
            .map(|column| format!("\"{}\" {}", escape_double_quote(&column.name), column.declared_type))
            .collect();
        let schema = CString::new(format!("CREATE TABLE x({})", columns.join(", ")))?;
        Ok((schema.into(), Self { base: Default::default(), name: name.into(), table, plans: RefCell::default() }))
    }

    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let (columns, mut rows) = (Self::claim_equalities(info)?, self.table.summary.rows);
        let plan = if !columns.is_empty() {
            rows /= self.checked(index::sample(&self.table, &columns))?.1.max(2) as u64;
            Plan::Lookup(columns)
        } else if let Some(order) = self.useful_order(info)? {
            info.set_order_by_consumed(true);
            Plan::Sorted(order)
        } else {
            Plan::Scan
        };
        info.set_estimated_rows(rows as i64 + 1);
        info.set_estimated_cost(rows as f64 + 1.0);
        let mut plans = self.plans.borrow_mut();
        let place = plans.iter().position(|(known, _)| *known == plan).unwrap_or(plans.len());
        if place == plans.len() {
            plans.push((plan, None));
        }
        info.set_idx_num(place as c_int);
        Ok(true)
    }

    fn open(&self) -> Result<Cursor<'_>> {
        let (index, used) = (Arc::new(Index::None), Cell::new(0));
        Ok(Cursor { base: Default::default(), owner: self, index, rest: 0..0, current: None, used })
    }
}

#[repr(C)]
struct Cursor<'a> {
    base: ffi::sqlite3_vtab_cursor,
    owner: &'a FileTable,
    index: Arc<Index>,
    /// The part of the index that is still to come.
    rest: Range<usize>,
    current: Option<Position>,
    /// A bit for each of the first 64 columns that SQLite has asked for.
    used: Cell<u64>,
}

impl Cursor<'_> {
    /// The rows of a lookup lie far apart. Read in one loop, their cache misses overlap; read by SQLite, they do not.
    fn prefetch(&self, rows: &[Position]) {
        let mut used = if rows.len() > 1 { self.used.get() } else { 0 };
        while used != 0 {
            for position in rows.iter().take(PREFETCHED_ROWS) {
                std::hint::black_box(self.owner.table.value(*position, used.trailing_zeros() as usize).ok());
            }
            used &= used - 1;
        }
    }
}

// SAFETY: the struct is `repr(C)` and begins with `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for Cursor<'_> {
    fn filter(&mut self, plan: c_int, _: Option<&CStr>, values: &Filters<'_>) -> Result<()> {
        self.index = self.owner.index(plan as usize)?;
        self.rest = match &*self.index {
            Index::None => {
                self.current = self.owner.table.first();
                return Ok(());
            }
            Index::Sorted(rows) => 0..rows.len(),
            Index::Hash(index) => {
                let found = index.find(values.iter());
                self.prefetch(&index.rows()[found.clone()]);
                found
            }
        };
        self.next()
    }

    fn next(&mut self) -> Result<()> {
        self.current = match &*self.index {
            Index::None => self.current.and_then(|position| self.owner.table.after(position)),
            Index::Sorted(rows) => self.rest.next().map(|at| rows[at]),
            Index::Hash(index) => self.rest.next().map(|at| index.rows()[at]),
        };
        Ok(())
    }

    fn eof(&self) -> bool {
        self.current.is_none()
    }

    fn column(&self, result: &mut Context, column: c_int) -> Result<()> {
        let Some(position) = self.current else { return Ok(()) };
        self.used.set(self.used.get() | 1_u64.unbounded_shl(column as u32));
        result.set_result(self.owner.checked(self.owner.table.value(position, column as usize))?)
    }

    fn rowid(&self) -> Result<i64> {
        Ok(self.current.map_or(0, |position| self.owner.table.row_number(position)))
    }
}
