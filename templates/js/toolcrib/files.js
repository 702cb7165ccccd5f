// Text files in granted folders. A relative path starts at the first workspace folder that is granted.

import { readFileSync } from "node:fs";

import { withHost } from "./host.js";

/** A whole UTF-8 file. Needs a `read` or `write` grant. */
export function readText(path) {
  return withHost(`Reading ${path}`, ({ info }) => new TextDecoder().decode(readFileSync(resolve(path, info))));
}

/** Replaces a whole file atomically, creating missing folders. Needs a `write` grant. */
export function writeText(path, text) {
  withHost(`Writing ${path}`, ({ info, replaceFile }) => replaceFile(resolve(path, info), new TextEncoder().encode(text)));
}

function resolve(path, info) {
  const { workspace, home } = JSON.parse(info());
  if (path.startsWith("~/")) return `${home ?? "/~"}${path.slice(1)}`;
  return path.startsWith("/") ? path : `${workspace?.[0] ?? ""}/${path}`;
}
