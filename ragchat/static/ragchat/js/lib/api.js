// Calls the REST API. Every failure becomes an ApiError whose message can be shown.

const TIMEOUT_MS = 30_000;

export const UNREACHABLE = "The server cannot be reached. Check your connection and try again.";
export const SIGNED_OUT = "You are signed out. Sign in again to carry on.";

export class ApiError extends Error {
  /** The status is 0 if no reply came. */
  constructor(message, status, code) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export const request = async (method, url, body) => (await exchange(method, url, body)).data;

/** For when the status of a success matters too. */
export async function exchange(method, url, body) {
  const isUpload = body instanceof FormData;
  const headers = { "X-CSRFToken": document.querySelector("[name=csrfmiddlewaretoken]").value };
  if (body && !isUpload) headers["Content-Type"] = "application/json";
  const response = await fetch(url, {
    method,
    headers,
    body: isUpload ? body : JSON.stringify(body),
    cache: "no-store",
    signal: isUpload || method === "DELETE" ? null : AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => null);
  if (!response) throw new ApiError(UNREACHABLE, 0);

  const data = await response.json().catch(() => null);
  const needsNoBody = response.status === 202 || response.status === 204;
  if (response.ok && (data || needsNoBody)) return { data, status: response.status };
  if (response.status === 401) reportSignedOut();
  throw new ApiError(explain(response.status, data?.detail), response.status, data?.code);
}

/** One page of a list. Behind a proxy the server may not know its own origin, so that is cut. */
export async function getPage(url) {
  const { results, next } = await request("GET", url);
  return { results, next: next && new URL(next).pathname + new URL(next).search };
}

export async function getAll(url) {
  const all = [];
  for (let next = url; next; ) {
    const page = await getPage(next);
    all.push(...page.results);
    next = page.next;
  }
  return all;
}

export function reportSignedOut() {
  document.dispatchEvent(new Event("signed-out"));
}

function explain(status, detail) {
  if (status === 401) return SIGNED_OUT;
  if (detail?.startsWith("CSRF")) return "This page is out of date. Reload it and try again.";
  if (detail) return detail;
  return status === 413 ? "That is larger than the server accepts." : UNREACHABLE;
}
