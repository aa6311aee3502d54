import { request } from "../lib/api.js";
import { byId } from "../lib/dom.js";

/** Sends what this page shows with the choice, so that nobody agrees to what they have not seen. */
export function choose(memory, { api, wording }) {
  const recipients = byId("recipients").dataset.hosts.split(" ").filter(Boolean);
  return request("PUT", api, { memory, wording, recipients });
}
