// Usage: check.mjs PROVIDER_PORT SERVER_PORT FOLDER

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { SignJWT, UnsecuredJWT } from "jose";

import { newKey, signIn, startProvider } from "./provider.mjs";

const [providerPort, serverPort, people] = process.argv.slice(2);
const [issuer, resource] = [`http://127.0.0.1:${providerPort}`, `http://127.0.0.1:${serverPort}/mcp`];
const { TOOLCRIB, TOOLCRIB_HOME } = process.env;
// It is never requested.
const REDIRECT = "http://127.0.0.1:9/signed-in";

const [first, second] = [await newKey("RS256", "first"), await newKey("ES256", "second")];
const useKeys = await startProvider(issuer, [first]);
writeFileSync(
  `${TOOLCRIB_HOME}/config.toml`,
  `[oauth]
   issuer = "${issuer}"
   resource = "${resource}"
   [[oauth.scopes]]
   name = "toolcrib:own"
   space = "{subject}"
   workspace = "${people}/{subject}"
   [[oauth.scopes]]
   name = "toolcrib:read"
   read_only = true
   tools = ["calculate", "*_file"]`,
);
const server = spawn(TOOLCRIB, ["serve", "--http", serverPort, "--log-level", "error"], { stdio: "inherit" });
process.on("exit", () => server.kill());
while (!(await fetch(new URL("/health/liveness", resource)).catch(() => false))) await sleep(100);

/** The whole flow: the challenge, both metadata documents, registration, sign-in, and the exchange of the code. */
async function connectAs(login) {
  const saved = {};
  const authProvider = {
    redirectUrl: REDIRECT,
    clientMetadata: { redirect_uris: [REDIRECT], token_endpoint_auth_method: "none" },
    clientInformation: () => saved.client,
    saveClientInformation: (client) => (saved.client = client),
    tokens: () => saved.tokens,
    saveTokens: (tokens) => (saved.tokens = tokens),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier) => (saved.verifier = verifier),
    redirectToAuthorization: (url) => (saved.url = url),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(resource), { authProvider });
  const [client, refused] = [new Client({ name: "check", version: "1" }), transport()];
  await assert.rejects(new Client({ name: "check", version: "1" }).connect(refused), UnauthorizedError);
  await refused.finishAuth(await signIn(saved.url, login, REDIRECT));
  await client.connect(transport());
  return async (name, args) => JSON.stringify(await client.callTool({ name, arguments: args }, undefined, { timeout: 300_000 }));
}

const [ada, bob] = [await connectAs("ada"), await connectAs("../Bob")];
await ada("add_document", { content: "The zeppelin leaves at noon." });
await ada("write_file", { path: "plan.txt", content: "mine" });
assert.match(await ada("search_documents", { query: "zeppelin" }), /noon/);
assert.doesNotMatch(await bob("search_documents", { query: "zeppelin" }), /noon/);
assert.equal(readFileSync(`${people}/ada/plan.txt`, "utf8"), "mine");
assert.match(await bob("read_file", { path: `${people}/ada/plan.txt` }), /Denied/);
assert.match(readFileSync(`${TOOLCRIB_HOME}/data/audit.jsonl`, "utf8"), /"token":"oauth:ada"/);
console.log("two people signed in, and are kept apart");

const now = Math.floor(Date.now() / 1000);
const claims = { iss: issuer, aud: resource, sub: "eve", scope: "openid toolcrib:read", exp: now + 600 };
const sign = (changes, { alg, kid, privateKey } = first) => new SignJWT({ ...claims, ...changes }).setProtectedHeader({ alg, kid }).sign(privateKey);

async function listWith(token) {
  const version = "2026-07-28";
  const _meta = { "io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {} };
  const response = await fetch(resource, {
    method: "POST",
    headers: {
      authorization: `Bearer ${await token}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "mcp-protocol-version": version,
      "mcp-method": "tools/list",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list", params: { _meta } }),
  });
  const { result, error } = await response.json();
  return `${response.status} ${result?.tools.map((tool) => tool.name) ?? `${error.message} ${response.headers.get("www-authenticate")}`}`;
}

const forged = { ...(await newKey("RS256")), kid: "first" };
for (const [token, expected] of [
  [sign({}), /^200 calculate,read_file$/],
  [sign({ scope: undefined, scp: ["toolcrib:read"], aud: ["other", resource] }), /^200 calculate,read_file$/],
  [sign({ scope: "openid toolcrib" }), /^403 .*insufficient_scope.*resource_metadata/],
  [sign({ exp: now - 5 }), /^401 .*expired.*invalid_token/],
  [sign({ nbf: now + 500 }), /^401 .*not valid yet/],
  [sign({ exp: undefined }), /^401 /],
  [sign({ sub: undefined }), /^401 /],
  [sign({ aud: "https://other.test" }), /^401 .*another audience/],
  [sign({ iss: "https://other.test" }), /^401 .*another issuer/],
  [sign({}, forged), /^401 .*keys signed/],
  [sign({}, { alg: "HS256", kid: "first", privateKey: Buffer.from(first.jwk.n) }), /^401 /],
  [new UnsecuredJWT(claims).encode(), /^401 /],
  [sign({}, second), /^401 .*keys signed/],
]) {
  assert.match(await listWith(token), expected);
}
console.log("each wrong token was refused");

useKeys([second, await newKey("RS256", "third")]);
await sleep(2500);
assert.match(await listWith(sign({}, second)), /^200 /);
assert.match(await listWith(sign({})), /^401 .*keys signed/);
console.log("a new key works without a restart, and the withdrawn one does not");
process.exit(0);
