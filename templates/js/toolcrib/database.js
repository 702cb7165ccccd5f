// The component's own durable SQLite database.

import { ToolError, withHost } from "./host.js";

const EVERY_ROW = { skip: 0n, maxRows: 2 ** 32 - 1, maxBytes: 2 ** 32 - 1 };

/** Needs the `database` grant. Parameters stand for the `?` marks of a statement. */
export class Database {
  #connection = withHost("Opening the database", ({ database }) => database.openPrivate());

  /** Runs one statement that returns no rows, and says how many it changed. */
  execute(sql, parameters = []) {
    return Number(withHost("The statement", () => this.#connection.execute(sql, bind(parameters))).rows);
  }

  /** Every row, as an object. An integer is a BigInt only if a number cannot hold it. */
  query(sql, parameters = []) {
    const page = withHost("The query", () => this.#connection.query(sql, bind(parameters), EVERY_ROW));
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

function bind(parameters) {
  const values = parameters.map((value) => {
    if (value === null || value === undefined) return { tag: "null" };
    if (typeof value === "string") return { tag: "text", val: value };
    if (value instanceof Uint8Array) return { tag: "blob", val: value };
    if (typeof value === "number" && !Number.isSafeInteger(value)) return { tag: "real", val: value };
    if (["number", "bigint", "boolean"].includes(typeof value)) return { tag: "integer", val: BigInt(value) };
    throw new TypeError("SQLite stores only null, numbers, strings and Uint8Arrays");
  });
  return { tag: "positional", val: values };
}

function unbind({ tag, val = null }) {
  return tag === "integer" && Number.isSafeInteger(Number(val)) ? Number(val) : val;
}
