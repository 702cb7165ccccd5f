// Counts what the standard tools cost a model in every request. Reads `toolcrib list --json`.
const assert = require("node:assert");
const { readFileSync } = require("node:fs");
const { getEncoding } = require("js-tiktoken");

const MOST = 6500;

// The science build has the longer description of run_python.
const [science] = JSON.parse(readFileSync(`${process.argv[2]}/components/python/science/description.json`)).tools;
const tools = JSON.parse(readFileSync(0)).map(({ name, description, inputSchema }) => ({
  name,
  description: name === science.name ? science.description : description,
  inputSchema,
}));
const count = getEncoding("o200k_base").encode(JSON.stringify(tools)).length;
console.log(`${tools.length} tools take ${count} tokens`);
assert(count <= MOST, `that is over ${MOST}`);
