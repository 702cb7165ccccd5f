//! One connection to MySQL or MariaDB.

use std::sync::Arc;

use mysql_common::Value as Theirs;
use mysql_common::collations::CollationId;
use mysql_common::constants::{ColumnType, Command};
use mysql_common::packets::{Column, ComStmtExecuteRequestBuilder, StmtPacket};
use mysql_common::proto::Binary;
use mysql_common::row::RowDeserializer;
use mysql_common::value::ServerSide;

use super::mysql_wire::{END, Fault, OK, Wire, broken, parse, serialize};
use super::{Address, Error, Found, Query, Value, lost, read_only_denial};

/// `ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION`.
const READ_ONLY: u16 = 1792;

pub struct Link {
    wire: Wire,
    pub is_idle: bool,
}

fn command(kind: Command, argument: &[u8]) -> Vec<u8> {
    [&[kind as u8], argument].concat()
}

impl Link {
    pub async fn connect(address: &Address) -> Result<Self, String> {
        Ok(Self { wire: Wire::connect(address).await.map_err(|fault| fault.to_string())?, is_idle: true })
    }

    /// A running query does not notice that its client has gone, so a second connection kills it.
    pub async fn close(mut self, address: &Address) {
        if !self.is_idle {
            let Ok(second) = Wire::connect(address).await else { return };
            let busy = std::mem::replace(&mut self.wire, second).id;
            let _ = self.execute(&format!("KILL {busy}")).await;
        }
        let _ = self.wire.command(&command(Command::COM_QUIT, &[])).await;
    }

    /// Runs a statement of our own that returns no rows.
    async fn execute(&mut self, sql: &str) -> Result<(), Fault> {
        self.wire.command(&command(Command::COM_QUERY, sql.as_bytes())).await?;
        self.wire.receive().await.map(drop)
    }

    pub async fn query(&mut self, query: &Query<'_>) -> Result<Found, Error> {
        self.is_idle = false;
        let outcome = self.transact(query).await;
        let has_ended = match &outcome {
            Ok(Ok(found)) => !found.rows.more,
            Ok(Err(_)) | Err(Fault::Server { .. }) => true,
            Err(_) => false,
        };
        self.is_idle = has_ended && self.execute("ROLLBACK").await.is_ok();
        outcome.map_err(|fault| match fault {
            Fault::Server { code: READ_ONLY, .. } => read_only_denial(),
            Fault::Server { message, .. } if self.is_idle => Error::Failed(message),
            Fault::TooBig => Error::Failed(fault.to_string()),
            _ => lost(fault),
        })?
    }

    /// The inner error is our own refusal of the statement.
    async fn transact(&mut self, query: &Query<'_>) -> Result<Result<Found, Error>, Fault> {
        let timeout = match self.wire.is_mariadb {
            true => format!("max_statement_time = {}", query.timeout.as_secs_f64()),
            false => format!("max_execution_time = {}", query.timeout.as_millis()),
        };
        self.execute(&format!("SET NAMES utf8mb4, SESSION {timeout}")).await?;
        // For the session too, because a statement such as OPTIMIZE TABLE commits first, and so begins another.
        self.execute("SET SESSION TRANSACTION READ ONLY").await?;
        self.execute("START TRANSACTION READ ONLY").await?;

        self.wire.command(&command(Command::COM_STMT_PREPARE, query.sql.as_bytes())).await?;
        let statement: StmtPacket = parse(&self.wire.receive().await?, ())?;
        for count in [statement.num_params(), statement.num_columns()] {
            if count > 0 {
                self.columns().await?;
            }
        }
        let returns_rows = statement.num_columns() > 0 || is_report(query.sql);
        let outcome = match query.check(returns_rows, statement.num_params().into()) {
            Ok(()) => self.rows(statement.statement_id(), query).await.map(Ok),
            Err(refusal) => Ok(Err(refusal)),
        };
        self.wire.command(&command(Command::COM_STMT_CLOSE, &statement.statement_id().to_le_bytes())).await.ok();
        outcome
    }

    /// The next item of a list of columns or rows.
    async fn next(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        Ok(Some(self.wire.receive().await?).filter(|packet| packet.first() != Some(&END)))
    }

    async fn columns(&mut self) -> Result<Arc<[Column]>, Fault> {
        let mut columns = Vec::new();
        while let Some(packet) = self.next().await? {
            columns.push(parse(&packet, ())?);
        }
        Ok(columns.into())
    }

    async fn rows(&mut self, statement: u32, query: &Query<'_>) -> Result<Found, Fault> {
        let parameters: Vec<_> = query.parameters.iter().map(to_server).collect();
        let request = match ComStmtExecuteRequestBuilder::new(statement).build(&parameters) {
            (request, false) => serialize(&request),
            (_, true) => return Err(broken("the parameters are over 16 MiB in all")),
        };
        self.wire.command(&request).await?;
        if self.wire.receive().await?.first() == Some(&OK) {
            return Ok(Found::new(std::iter::empty()));
        }
        let columns = self.columns().await?;
        let mut found = Found::new(columns.iter().map(|column| (column.name_str().into(), type_name(column))));
        let mut seen = 0;
        while let Some(packet) = self.next().await? {
            seen += 1;
            if seen <= query.window.skip {
                continue;
            }
            let row = parse::<RowDeserializer<ServerSide, Binary>>(&packet, Arc::clone(&columns))?.into_inner();
            if !found.add(row.unwrap().into_iter().zip(&*columns).map(from_server).collect(), query.window) {
                break;
            }
        }
        Ok(found)
    }
}

/// MySQL announces no columns for these until they run. None of them can end the transaction that they run in.
fn is_report(sql: &str) -> bool {
    let first = sql.split_ascii_whitespace().next().unwrap_or_default();
    ["EXPLAIN", "DESCRIBE", "DESC", "SHOW"].iter().any(|word| word.eq_ignore_ascii_case(first))
}

fn type_name(column: &Column) -> String {
    match column.column_type() {
        ColumnType::MYSQL_TYPE_DECIMAL | ColumnType::MYSQL_TYPE_NEWDECIMAL => "numeric".into(),
        other => format!("{other:?}").trim_start_matches("MYSQL_TYPE_").to_lowercase(),
    }
}

fn to_server(value: &Value) -> Theirs {
    match value {
        Value::Null => Theirs::NULL,
        Value::Integer(integer) => Theirs::Int(*integer),
        Value::Real(real) => Theirs::Double(*real),
        Value::Text(text) => Theirs::Bytes(text.clone().into()),
        Value::Blob(bytes) | Value::RawText(bytes) => Theirs::Bytes(bytes.clone()),
    }
}

fn from_server((value, column): (Theirs, &Column)) -> Value {
    use ColumnType as Type;
    let unsigned = |number: u64| number.try_into().map_or_else(|_| Value::Text(number.to_string()), Value::Integer);
    let clock = |hours: u32, minutes: u8, seconds: u8, micros: u32| match micros {
        0 => format!("{hours:02}:{minutes:02}:{seconds:02}"),
        _ => format!("{hours:02}:{minutes:02}:{seconds:02}.{micros:06}"),
    };
    match (value, column.column_type()) {
        (Theirs::NULL, _) => Value::Null,
        (Theirs::Int(integer), _) => Value::Integer(integer),
        (Theirs::UInt(number), _) => unsigned(number),
        // By way of its digits, so that 0.1 does not become 0.10000000149.
        (Theirs::Float(real), _) => Value::Real(real.to_string().parse().unwrap_or(real.into())),
        (Theirs::Double(real), _) => Value::Real(real),
        (Theirs::Date(year, month, day, ..), Type::MYSQL_TYPE_DATE) => {
            Value::Text(format!("{year:04}-{month:02}-{day:02}"))
        }
        (Theirs::Date(year, month, day, hours, minutes, seconds, micros), _) => {
            Value::Text(format!("{year:04}-{month:02}-{day:02} {}", clock(hours.into(), minutes, seconds, micros)))
        }
        (Theirs::Time(is_negative, days, hours, minutes, seconds, micros), _) => {
            let sign = if is_negative { "-" } else { "" };
            Value::Text(format!("{sign}{}", clock(days * 24 + u32::from(hours), minutes, seconds, micros)))
        }
        (Theirs::Bytes(bytes), Type::MYSQL_TYPE_BIT) => {
            unsigned(bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
        }
        (Theirs::Bytes(bytes), kind) => {
            // These are text, though their character set is given as binary.
            let is_text =
                matches!(kind, Type::MYSQL_TYPE_DECIMAL | Type::MYSQL_TYPE_NEWDECIMAL | Type::MYSQL_TYPE_JSON);
            if column.character_set() == CollationId::BINARY as u16 && !is_text {
                return Value::Blob(bytes);
            }
            String::from_utf8(bytes).map_or_else(|error| Value::RawText(error.into_bytes()), Value::Text)
        }
    }
}
