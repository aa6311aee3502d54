// Under an answer: thumbs up or down, and a comment to go with them.

import { request } from "../lib/api.js";
import { confirmAction, runDialog } from "../lib/dialogs.js";
import { byId } from "../lib/dom.js";
import { announce, toast } from "../lib/notify.js";
import { conversationApi, currentId } from "../shell/addresses.js";

export class RatingButtons {
  #turn = null;
  #pending = Promise.resolve(); // so that quick presses reach the server in order

  constructor(element) {
    [this.up, this.down, this.comment] = element.children;
    this.up.addEventListener("click", () => this.#queue(true));
    this.down.addEventListener("click", () => this.#queue(false));
    this.comment.addEventListener("click", () => this.#editComment());
  }

  show(turn) {
    this.#turn = turn;
    this.up.ariaPressed = turn.rating?.helpful === true;
    this.down.ariaPressed = turn.rating?.helpful === false;
    this.comment.hidden = !turn.rating;
    this.comment.textContent = turn.rating?.comment ? "Edit comment" : "Add a comment";
  }

  #queue(helpful) {
    const url = this.#url();
    this.#pending = this.#pending
      .then(() => this.#press(url, helpful))
      .catch((error) => toast(error.message));
  }

  async #press(url, helpful) {
    const { rating } = this.#turn;
    if (rating?.helpful !== helpful) return this.#save(url, { helpful });
    if (!rating.comment) return this.#remove(url);
    await confirmAction({
      title: "Remove your rating?",
      text: "Your comment goes with it.",
      label: "Remove",
      action: () => this.#remove(url),
    });
  }

  async #editComment() {
    const url = this.#url();
    const dialog = byId("comment-dialog");
    const box = dialog.querySelector("textarea");
    const { helpful, comment } = this.#turn.rating;
    box.value = comment;
    await runDialog(dialog, () => this.#save(url, { helpful, comment: box.value }));
    if (!dialog.open) box.value = ""; // or it would outlast the answer's erasure
  }

  async #save(url, rating) {
    this.#settle(await request("PUT", url, rating), "Rating saved.");
  }

  async #remove(url) {
    await request("DELETE", url).catch((error) => {
      const wasRemovedElsewhere = error.status === 404;
      if (!wasRemovedElsewhere) throw error;
    });
    this.#settle(null, "Rating removed.");
  }

  #settle(rating, news) {
    this.#turn.rating = rating;
    this.show(this.#turn);
    announce(news);
  }

  #url() {
    return `${conversationApi(currentId())}turns/${this.#turn.id}/rating/`;
  }
}
