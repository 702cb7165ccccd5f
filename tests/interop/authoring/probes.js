// Appended to the example's tools.js, to try the rest of the SDK.

import * as sdk from "./toolcrib/index.js";

const string = { type: "string" };

export const pack = sdk.tool(
  { parameters: { speed: { enum: ["slow", "fast"], default: "slow" }, note: { ...string, optional: true } } },
  (given) => given,
);

export const crash = sdk.tool({}, () => {
  throw new RangeError("the gears slipped");
});

export const mutter = sdk.tool({}, () => console.error("thinking aloud"));

export const roll = sdk.tool({}, () => Math.random());

export const post = sdk.tool({ parameters: { url: string, body: string } }, async ({ url, body }) =>
  (await fetch(url, { method: "POST", body })).text(),
);

export const save = sdk.tool({ parameters: { path: string, text: string } }, ({ path, text }) => {
  sdk.writeText(path, text);
  return sdk.readText(path);
});

export const select = sdk.tool({ parameters: { values: { type: "array" } } }, ({ values }) =>
  values.map((value) => new sdk.Database().query("SELECT ? AS it", [value])[0].it),
);
