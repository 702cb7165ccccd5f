import assert from "node:assert/strict";
import { test } from "node:test";

import { greet } from "./tools.js";

test("greets by name", () => {
  assert.equal(greet({ name: "Ada" }), "Hello, Ada!");
});

test("a blank name is refused", () => {
  assert.throws(() => greet({ name: " " }), /blank/);
});
