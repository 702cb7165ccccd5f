import { Database, ToolError, readText, setting, tool } from "./toolcrib/index.js";

const API = "https://parcels.example.com";

export const description = "Tracks parcels.";
export const grants = {
  net: [API],
  read: ["~/Downloads"],
  database: true,
  secrets: [{ origin: API, header: "Authorization", value: "Bearer ${PARCELS_TOKEN}" }],
};

export const track = tool(
  {
    description: "Says where a parcel is now.",
    parameters: { code: { type: "string", description: "The tracking code.", minLength: 1, maxLength: 40 } },
    readOnly: true,
    openWorld: true,
  },
  async ({ code }) => {
    const response = await fetch(`${setting("PARCELS_URL") ?? API}/parcels/${encodeURIComponent(code)}`);
    if (response.status === 404) throw new ToolError(`The carrier has no parcel ${code}. Check the code.`);
    if (!response.ok) throw new ToolError(`The carrier answered with status ${response.status}.`);
    const { place, delivered } = await response.json();
    return { place, delivered };
  },
);

export const watch = tool(
  {
    description: "Adds parcels to the watch list, and returns the whole list.",
    parameters: { codes: { type: "array", items: { type: "string" }, description: "Their tracking codes." } },
    idempotent: true,
  },
  ({ codes }) => {
    const database = new Database();
    return database.transaction(() => {
      database.execute("CREATE TABLE IF NOT EXISTS watched (code TEXT PRIMARY KEY)");
      for (const code of codes) database.execute("INSERT OR IGNORE INTO watched VALUES (?)", [code]);
      return database.query("SELECT code FROM watched ORDER BY code").map((row) => row.code);
    });
  },
);

export const import_codes = tool(
  {
    description: "Watches every tracking code in a text file.",
    parameters: { path: { type: "string", description: "The file." } },
    idempotent: true,
  },
  ({ path }) => watch({ codes: readText(path).match(/\S+/g) ?? [] }),
);
