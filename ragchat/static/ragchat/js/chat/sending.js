// Under a declined answer: sending its question to staff, and taking it back.

import { request } from "../lib/api.js";
import { byId } from "../lib/dom.js";
import { announce, toast } from "../lib/notify.js";
import { currentId } from "../shell/addresses.js";

const OFFER = ["Send this to the team", "Staff will see this one question, without your name."];
const SENT = ["Take it back", "Sent. Staff can see this one question, without your name."];

export function showSending(element, turn) {
  const [button, note] = element.children;
  element.hidden = !turn.sent_to_team && (!turn.declined || turn.mode === "clarifying");
  [button.textContent, note.textContent] = turn.sent_to_team ? SENT : OFFER;
  button.ariaDescription = note.textContent;
}

export async function toggleSending(element, turn) {
  const wanted = !turn.sent_to_team;
  const url = `${byId("main").dataset.api}${currentId()}/turns/${turn.id}/send/`;
  try {
    await request(wanted ? "POST" : "DELETE", url);
  } catch (error) {
    const wasTakenBackElsewhere = !wanted && error.status === 404;
    if (!wasTakenBackElsewhere) return toast(error.message);
  }
  turn.sent_to_team = wanted;
  showSending(element, turn);
  announce(wanted ? "Sent to the team." : "Taken back.");
}
