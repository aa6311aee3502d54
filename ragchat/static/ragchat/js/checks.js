// Shows the checks' results once the last has run, unless that would interrupt the reader.

import { getAll } from "./lib/api.js";
import { byId } from "./lib/dom.js";

const POLL_MS = 2000;
const { api, waiting } = byId("checks")?.dataset ?? {};

async function look() {
  const checks = await getAll(api).catch(() => null);
  const hasEnded = checks?.every(({ status }) => status !== "waiting");
  if (hasEnded && !document.querySelector("main details[open], dialog[open]")) location.replace(location.pathname);
  else setTimeout(look, POLL_MS);
}

if (Number(waiting)) setTimeout(look, POLL_MS);
