// Calls to the server. docs/web.md lists them.

/** Something to tell the user, and no fault of the page. */
export class Refusal extends Error {}

export function url(path, parameters = {}) {
  const query = new URLSearchParams(
    Object.entries(parameters).filter(([, value]) => value != null),
  ).toString();
  return `api/${path}${query && "?"}${query}`;
}

export async function request(address, { method, body, signal } = {}) {
  const json = body !== undefined && !(body instanceof Blob);
  const response = await fetch(address, {
    method: method ?? (body === undefined ? "GET" : "POST"),
    headers:
      body === undefined ? {} : { "Content-Type": json ? "application/json" : "application/octet-stream" },
    body: json ? JSON.stringify(body) : body,
    signal,
  }).catch((error) => {
    throw signal?.aborted ? error : new Refusal("The server does not answer. Is keyobj serve still running?");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Refusal(answer.detail ?? `The server failed (${response.status}). Its terminal says why.`);
}

export const get = async (path, parameters) => (await request(url(path, parameters))).json();
export const post = async (path, body, signal) => (await request(url(path), { body, signal })).json();

export async function download(path, body, stem) {
  const response = await request(url(path), { body });
  const name = stem + response.headers.get("Content-Disposition").match(/(\.\w+)"?$/)[1];
  const address = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
