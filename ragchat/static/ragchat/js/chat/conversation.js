// One conversation, kept in step with the server. It draws nothing; it tells its view.

import { getPage, reportSignedOut, request, SIGNED_OUT, UNREACHABLE } from "../lib/api.js";
import { Connection } from "./connection.js";
import * as outbox from "./outbox.js";

const ACKNOWLEDGEMENT_MS = 15_000;
const SILENCE_MS = 30_000;
const NO_SOCKET = "The server answers, but not on its WebSocket. A proxy may be blocking that.";

const emptyAnswer = (id) => ({ id, role: "assistant", status: "streaming", html: "", sources: [] });

export class Conversation {
  isLoaded = false;
  isDisconnected = false;
  hasEarlier = false;
  #urls;
  #view;
  #connection = null;
  #creating = null;
  #turns = [];
  #pending = null; // an ask, edit or retry that the server has not acknowledged: {frame, isSent, timer}
  #refused = null; // the last frame that was handed back
  #following = null; // the answer that the current socket is relaying
  #wantsStop = false;
  #isLoading = false;
  #isStale = false;
  #fewest = 0; // turns to load
  #isClosed = false;
  #silence;

  /** The id is null until the first question. */
  constructor(id, urls, view) {
    [this.id, this.#urls, this.#view] = [id, urls, view];
    this.isLoaded = !id;
    if (!id) return;
    this.#connect();
    const unacknowledged = outbox.kept(id);
    if (unacknowledged) this.#hold(unacknowledged);
  }

  /** The turns to show, with a question on its way as if it had arrived. */
  get turns() {
    return this.#pending ? this.#turnsWith(this.#pending.frame, "pending") : this.#turns;
  }

  get isBusy() {
    return Boolean(this.#pending ?? this.#streaming);
  }

  /** The setting is what a conversation that does not exist yet is made with. */
  async ask(content, setting) {
    const frame = this.#frameFor(content);
    this.#hold(frame);
    this.#view.changed();
    try {
      if (!this.id) await this.start(setting);
    } catch (error) {
      return this.#refuse(error.message);
    }
    if (this.#pending?.frame !== frame) return;
    outbox.keep(this.id, frame);
    this.#sendPending();
  }

  /** Makes it exist, once, whether a question or a file comes first. */
  async start(setting) {
    if (this.id) return;
    this.#creating ??= this.#create(setting).finally(() => (this.#creating = null));
    await this.#creating;
  }

  retry(answerId) {
    this.#branch({ type: "retry", turn: answerId });
  }

  edit(questionId, content) {
    this.#branch({ ...this.#frameFor(content, questionId), type: "edit", turn: questionId });
  }

  stop() {
    if (this.#pending && !this.#pending.isSent) this.#refuse("");
    else if (this.isBusy) this.#wantsStop = !this.#connection.send({ type: "stop" });
  }

  reconnect() {
    if (!this.#isClosed) this.#connection?.connect();
  }

  close() {
    if (!this.#pending?.isSent) this.#refuse("");
    this.#release();
    this.#isClosed = true;
    this.#connection?.close();
    clearTimeout(this.#silence);
  }

  /** Loads the turns, and joins an answer that is under way. Returns whether that worked. */
  async load() {
    this.#isStale = true;
    if (this.#isLoading) return false;
    this.#isLoading = true;
    try {
      while (this.#isStale && !this.#isClosed) {
        this.#isStale = false;
        const { turns, hasEarlier } = await this.#latestTurns();
        if (!this.#isStale && !this.#isClosed) this.#adopt(turns, hasEarlier);
      }
      return true;
    } catch (error) {
      if (error.status === 401 || error.status === 404) this.#end(error.status);
      else this.#connection.drop();
      return false;
    } finally {
      this.#isLoading = false;
    }
  }

  loadEarlier() {
    this.#fewest = this.#turns.length + 1;
    return this.load();
  }

  /** From the end, back to what is shown already and to the turn that the view wants. */
  async #latestTurns() {
    let [turns, next] = [[], `${this.#urls.api}${this.id}/turns/?html=true&latest=true`];
    const isEnough = () => turns.length >= Math.max(this.#fewest, this.#turns.length, 1) && this.#view.isServedBy(turns);
    while (next && !isEnough()) {
      const page = await getPage(next);
      [turns, next] = [[...page.results, ...turns], page.next];
    }
    return { turns, hasEarlier: Boolean(next) };
  }

  get #streaming() {
    return this.#turns.at(-1)?.status === "streaming" ? this.#turns.at(-1) : null;
  }

  /** The same words keep their id, in case the server did get them the first time. */
  #frameFor(content, editedId) {
    const isSame = this.#refused?.content === content && this.#refused.turn === editedId;
    return isSame ? this.#refused : outbox.newQuestion(content);
  }

  #branch(frame) {
    if (this.isBusy) return;
    this.#hold(frame);
    this.#view.changed();
    this.#sendPending();
  }

  async #create(setting) {
    const created = await request("POST", this.#urls.api, setting);
    if (this.#isClosed || this.id) return;
    this.id = created.id;
    this.#connect();
    this.#view.created(created);
  }

  #connect() {
    this.#connection = new Connection(`${this.#urls.sockets}${this.id}/?html=true`, {
      opened: () => this.#opened(),
      received: (event) => this.#received(event),
      dropped: (how) => this.#dropped(how),
    });
  }

  #opened() {
    this.isDisconnected = false;
    this.load();
    if (this.#pending) this.#sendPending();
    if (this.#wantsStop) this.stop();
    this.#view.changed();
  }

  async #dropped({ code, wasOpen }) {
    this.#following = null;
    if (code === 4401 || code === 4404) return this.#end(code - 4000);
    if (wasOpen && this.isLoaded) return;
    // A refused handshake gives no reason, but REST does.
    const isServerUp = await this.load();
    if (this.#isClosed || this.#connection.isOpen) return;
    this.isDisconnected = true;
    if (!this.#pending?.isSent) this.#refuse(isServerUp ? NO_SOCKET : UNREACHABLE);
    this.#view.changed();
  }

  #received(event) {
    if (event.type === "started") this.#started(event.turn);
    else if (event.type === "sources") this.#update(event.turn, { sources: event.sources });
    else if (event.type === "steps") this.#update(event.turn, { steps: event.steps });
    else if (event.type === "rendered") this.#update(event.turn, { html: event.html });
    else if (event.type === "reset") this.#update(event.turn, { html: "" });
    else if (event.type === "done") this.#done(event.turn);
    else if (event.type === "changed") this.load().then(() => this.#view.listChanged());
    else if (event.type === "memory_updated") this.#view.learned(event.memories);
    else if (event.type === "error") this.#failed(event);
    this.#watchForSilence();
  }

  #started(id) {
    const frame = this.#release();
    const isKnown = this.#turns.some((turn) => turn.id === id);
    if (frame && !isKnown) this.#turns = this.#turnsWith(frame, id);
    this.#following = id;
    this.#refused = null;
    // Turns that are being loaded just now may be from before this, and a fork has new versions.
    if (this.#isLoading || frame?.type !== "ask") this.load();
    this.#view.changed();
    this.#view.listChanged();
  }

  #update(id, fields) {
    if (this.#streaming?.id !== id) return;
    this.#turns = this.#turns.with(-1, { ...this.#streaming, ...fields });
    this.#view.changed();
  }

  #done(turn) {
    const wasStreaming = this.#streaming?.id === turn.id;
    if (this.#isLoading) this.load();
    this.#wantsStop = false;
    // Until now its question may have gone by an id of the page's own.
    if (wasStreaming && this.#turns.length > 1) {
      this.#turns = this.#turns.with(-2, { ...this.#turns.at(-2), id: turn.parent });
    }
    this.#update(turn.id, turn);
    if (wasStreaming) this.#view.ended(turn);
  }

  #failed({ code, detail }) {
    this.#refuse(code === "signed_out" ? SIGNED_OUT : detail);
    if (["busy", "conflict", "not_found"].includes(code)) this.load();
  }

  #adopt(turns, hasEarlier) {
    this.hasEarlier = hasEarlier;
    // The stored text of a streaming answer lags behind what the socket has delivered.
    const shown = this.#streaming;
    const isAhead = (turn) => turn.id === this.#following && turn.status === "streaming";
    this.#turns = turns.map((turn) =>
      turn.id === shown?.id && isAhead(turn) ? { ...shown, versions: turn.versions } : turn,
    );
    this.isLoaded = true;
    const turn = this.#streaming?.id;
    if (turn && turn !== this.#following && this.#connection.send({ type: "resume", turn })) {
      this.#following = turn;
    }
    this.#watchForSilence();
    this.#view.changed();
  }

  #turnsWith(frame, answerId) {
    const answer = emptyAnswer(answerId);
    const fork = frame.turn ? this.#turns.findIndex(({ id }) => id === frame.turn) : this.#turns.length;
    if (fork < 0) return this.#turns; // they were loaded after the server had acted on it
    const before = this.#turns.slice(0, fork);
    if (frame.type === "retry") return [...before, answer];
    return [...before, { id: frame.client_id, role: "user", content: frame.content }, answer];
  }

  #hold(frame) {
    const timer = setTimeout(() => {
      this.#refuse(UNREACHABLE);
      this.#connection?.drop();
    }, ACKNOWLEDGEMENT_MS);
    this.#pending = { frame, timer, isSent: false };
    this.#wantsStop = false;
  }

  #sendPending() {
    if (this.#connection.send(this.#pending.frame)) this.#pending.isSent = true;
    else this.#connection.connect();
  }

  #release() {
    const pending = this.#pending;
    this.#pending = null;
    clearTimeout(pending?.timer);
    if (pending) outbox.forget(this.id);
    return pending?.frame;
  }

  #refuse(reason) {
    const frame = this.#release();
    if (!frame) return;
    this.#refused = frame;
    this.#view.changed();
    this.#view.refused(reason, frame);
  }

  #watchForSilence() {
    clearTimeout(this.#silence);
    if (this.#streaming) this.#silence = setTimeout(() => this.#connection.drop(), SILENCE_MS);
  }

  #end(status) {
    if (this.#isClosed) return;
    this.#refuse(status === 401 ? SIGNED_OUT : "This conversation was deleted.");
    if (status === 401) reportSignedOut();
    else this.#view.deleted();
  }
}
