// oidc-provider on loopback, with its development sign-in pages, and a person who fills them in.

import { createServer } from "node:http";

import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";

export const SCOPES = ["toolcrib:own", "toolcrib:read"];

export async function newKey(alg, kid) {
  const { privateKey } = await generateKeyPair(alg, { extractable: true });
  return { alg, kid, privateKey, jwk: { ...(await exportJWK(privateKey)), alg, kid, use: "sig" } };
}

/** Resolves to a function that replaces the provider's keys. The first signs. */
export async function startProvider(issuer, firstKeys) {
  let handle;
  const useKeys = (keys) => {
    const getResourceServerInfo = (_, audience) => ({ audience, scope: SCOPES.join(" "), accessTokenFormat: "jwt" });
    handle = new Provider(issuer, {
      jwks: { keys: keys.map((key) => key.jwk) },
      scopes: ["openid", "offline_access", ...SCOPES],
      features: { registration: { enabled: true }, resourceIndicators: { getResourceServerInfo, useGrantedResource: () => true } },
    }).callback();
  };
  useKeys(firstKeys);
  const server = createServer((request, response) => handle(request, response));
  await new Promise((listening) => server.listen(new URL(issuer).port, "127.0.0.1", listening));
  server.unref();
  return useKeys;
}

/** Signs in and consents as a browser would, and returns the authorization code. */
export async function signIn(start, login, redirectUrl) {
  const cookies = new Map();
  for (let [url, form] = [start, undefined]; !url.href.startsWith(redirectUrl); ) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, { method: form ? "POST" : "GET", body: form, headers, redirect: "manual" });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const [page, next] = [await response.text(), response.headers.get("location")];
    const prompt = page.match(/name="prompt" value="(\w+)"/)?.[1];
    if (!next && !prompt) throw new Error(page);
    [url, form] = next ? [new URL(next, url), undefined] : [url, new URLSearchParams({ prompt, login, password: "any" })];
    start = url;
  }
  if (!start.searchParams.has("code")) throw new Error(start.search);
  return start.searchParams.get("code");
}
