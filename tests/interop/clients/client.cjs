// Makes the calls of calls.json with the TypeScript client for the revision given.
const assert = require("node:assert/strict");
const calls = require("./calls.json");

const revision = process.argv[2];
const isNew = revision >= "2026";
const { Client } = require(isNew ? "@modelcontextprotocol/client" : "@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require(
  isNew ? "@modelcontextprotocol/client/stdio" : "@modelcontextprotocol/sdk/client/stdio.js",
);

async function main() {
  const client = new Client({ name: "interop", version: "1" }, isNew ? { versionNegotiation: { mode: "auto" } } : {});
  await client.connect(new StdioClientTransport({ command: process.env.TOOLCRIB, args: ["serve"], env: process.env }));
  if (isNew) assert.equal(client.getNegotiatedProtocolVersion(), revision);

  // Listing is what makes the client check results against their output schemas.
  const listed = (await client.listTools()).tools.map((tool) => tool.name);
  for (const { tool, arguments: given, fails = false, has } of calls) {
    assert(listed.includes(tool), tool);
    const result = await client.callTool({ name: tool, arguments: given }, ...(isNew ? [] : [undefined]), {
      timeout: 300_000,
    });
    assert.equal(result.isError, fails, JSON.stringify(result));
    assert(result.content[0].text.includes(has), JSON.stringify(result));
  }
  await client.close();
  console.log(`TypeScript, ${revision}: ${listed.length} tools listed, ${calls.length} calls right`);
}

main();
