// The component's own durable SQLite database.

import { ToolError, withHost } from "./host.js";



/** Needs the `database` grant. Parameters stand for the `?` marks of a statement. */
export class Database {
  #connection = withHost("Opening the database", ({ openDatabase }) => openDatabase());

  /** Runs one statement that returns no rows, and says how many it changed. */
  execute(sql, parameters = []) {
    const values = parameters.map(bind);
    return withHost("The statement", () => this.#connection.execute(sql, values));
  }

  /** Every row, as an object. An integer is a BigInt only if a number cannot hold it. */
  query(sql, parameters = []) {
    const values = parameters.map(bind);
    const page = withHost("The query", () => this.#connection.query(sql, values));
    if (page.more) throw new ToolError("The query's result is too large to hold in memory.");
    return page.rows.map((row) => Object.fromEntries(row.map((cell, index) => [page.columns[index], unbind(cell)])));
  }

  /** Runs the synchronous `work` holding the write lock, and commits unless it throws. */
  transaction(work) {
    this.execute("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.execute("COMMIT");
      return result;
    } catch (error) {
      try {
        this.execute("ROLLBACK");
      } catch {
        // SQLite has rolled back already, and the first error is the one to report.
      }
      throw error;
    }
  }
}

/** The host takes a BigInt as an integer, and a number as a real. */
function bind(value = null) {
  if (value === null || typeof value === "string" || value instanceof Uint8Array) return value;
  if (typeof value === "number" && !Number.isSafeInteger(value)) return value;
  if (["number", "bigint", "boolean"].includes(typeof value)) return BigInt(value);
  throw new TypeError("SQLite stores only null, numbers, strings and Uint8Arrays");
}

function unbind(cell) {
  return typeof cell === "bigint" && Number.isSafeInteger(Number(cell)) ? Number(cell) : cell;
}
