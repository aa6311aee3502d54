// Under an answer: reporting it or sending its question to staff, taking that back, and their reply.

import { request } from "../lib/api.js";
import { dayOf } from "../lib/dates.js";
import { confirmAction, runDialog } from "../lib/dialogs.js";
import { byId } from "../lib/dom.js";
import { announce, toast } from "../lib/notify.js";
import { conversationApi, currentId } from "../shell/addresses.js";

const OFFER = ["Send this to the team", "Staff will see this one question, without your name."];
const SENT = ["Take it back", "Sent to staff, without your name. A reply will appear here."];
const HANDLED = ["Take it back", "The team has dealt with this. Try asking again."];
const REPLIED = ["Take it back", ""];

export class Sending {
  #answer;
  #turn = null;

  constructor(answer) {
    this.#answer = answer;
    this.#part("[data-send]").addEventListener("click", () => this.#toggle());
    this.#part("[data-report]").addEventListener("click", () => this.#report());
  }

  show(turn) {
    this.#turn = turn;
    const [button, note] = this.#part(".sending").children;
    const canSend = turn.declined && turn.mode !== "clarifying";
    this.#part(".sending").hidden = !turn.sent_to_team && !canSend;
    this.#part("[data-report]").hidden = turn.sent_to_team || turn.withheld || !turn.parent;
    [button.textContent, note.textContent] = turn.reply ? REPLIED : turn.handled ? HANDLED : turn.sent_to_team ? SENT : OFFER;
    button.ariaDescription = note.textContent;
    const [lead, text] = this.#part(".team-reply").children;
    this.#part(".team-reply").hidden = !turn.reply;
    lead.textContent = turn.reply ? `The team replied on ${dayOf(turn.reply.at)}` : "";
    text.textContent = turn.reply?.text ?? "";
  }

  async #toggle() {
    const url = this.#url("send");
    if (this.#turn.reply) {
      const action = () => this.#takeBack(url);
      return confirmAction({ title: "Take it back?", text: "The reply goes with it.", label: "Take it back", action });
    }
    const isFollowUp = this.#answer !== document.querySelector(".answer");
    if (isFollowUp && !this.#turn.sent_to_team) return this.#reword();
    try {
      if (this.#turn.sent_to_team) return await this.#takeBack(url);
      await request("POST", url);
      this.#settle(true);
    } catch (error) {
      toast(error.message);
    }
  }

  /** Staff do not see the messages that gave a follow-up its subject. */
  async #reword() {
    const [dialog, url] = [byId("reword-dialog"), this.#url("report")];
    const { question } = dialog.querySelector("form").elements;
    question.value = this.#question;
    const wasSent = await runDialog(dialog, () => request("POST", url, { question: question.value }));
    question.value = "";
    if (wasSent) this.#settle(true);
  }

  get #question() {
    return byId(`turn-${this.#turn.parent}`)?.querySelector("p").textContent ?? "";
  }

  async #takeBack(url) {
    await request("DELETE", url).catch((error) => {
      const wasTakenBackElsewhere = error.status === 404;
      if (!wasTakenBackElsewhere) throw error;
    });
    this.#settle(false);
  }

  async #report() {
    const [dialog, url] = [byId("report-dialog"), this.#url("report")];
    const form = dialog.querySelector("form");
    const { content, sources } = this.#turn;
    const cited = new Map(sources.filter((s) => s.cited && s.document_id).map((s) => [s.document_id, s.filename]));
    const options = [...cited].map(([id, name]) => new Option(name, id));
    form.elements.document.replaceChildren(...options, new Option("Name none", ""));
    form.elements.question.value = this.#question;
    form.elements.answer.value = content;
    const send = () => {
      const words = Object.fromEntries(new FormData(form));
      return request("POST", url, { ...words, document: words.document || null });
    };
    const wasSent = await runDialog(dialog, send);
    form.reset(); // or it would outlast the answer's erasure
    form.elements.document.replaceChildren();
    if (!wasSent) return;
    this.#settle(true);
    this.#part("[data-send]").focus();
  }

  #settle(isSent) {
    this.show(Object.assign(this.#turn, { sent_to_team: isSent, handled: false, reply: null }));
    announce(isSent ? "Sent to the team." : "Taken back.");
  }

  #url(action) {
    return `${conversationApi(currentId())}turns/${this.#turn.id}/${action}/`;
  }

  #part(selector) {
    return this.#answer.querySelector(selector);
  }
}
