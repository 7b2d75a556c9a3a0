import {ask, field, make, note} from "./dom.js";

let asking = null;

async function askForToken(refused) {
  const input = make("input", {type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off"});
  const hint = note(refused ? "That token was not accepted." : "Whoever started the server has it.");
  if (!await ask("This server needs its token", ["Continue"], hint, field("Token", input))) {
    throw new Error("The token is needed. Reload the page to enter it.");
  }
  sessionStorage.token = input.value.trim();
}

export async function request(method, path, {query = {}, json, body, headers} = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null)).toString();
  for (;;) {
    const token = sessionStorage.token;
    const response = await fetch(search ? `${path}?${search}` : path, {
      method,
      body: json ? JSON.stringify(json) : body,
      headers: {...json && {"Content-Type": "application/json"}, ...token && {Authorization: `Bearer ${token}`}, ...headers},
    }).catch(() => {
      throw new Error("The server does not answer. Is it still running?");
    });
    if (response.ok) return response;
    if (response.status !== 401) {
      const told = await response.json().catch(() => null);
      throw Object.assign(new Error(told?.error?.message ?? `The server answered ${response.status}.`), {status: response.status});
    }
    if (token === sessionStorage.token) await (asking ??= askForToken(token).finally(() => asking = null));
  }
}

export const get = async (path, query) => (await request("GET", path, {query})).json();
export const post = async (path, json) => (await request("POST", path, {json})).json();
export const collectionPath = name => `api/collections/${encodeURIComponent(name)}`;

export async function everything(path) {
  const items = [];
  for (let offset = 0; offset !== null;) {
    const page = await get(path, {offset, limit: 1000});
    items.push(...page.items);
    offset = page.next_offset;
  }
  return items;
}
