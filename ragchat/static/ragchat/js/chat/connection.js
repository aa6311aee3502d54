// A WebSocket that keeps reconnecting until it is closed.

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 10_000;
const HANDSHAKE_MS = 8000;
const STEADY_MS = 5000;

export class Connection {
  #url;
  #listener;
  #socket = null;
  #timer;
  #failures = 0;

  /** The listener has opened(), received(event) and dropped({code, wasOpen}). */
  constructor(path, listener) {
    this.#url = new URL(path, location.origin.replace(/^http/, "ws"));
    this.#listener = listener;
    this.connect();
  }

  get isOpen() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  /** Connects now, rather than when the back-off ends. */
  connect() {
    if (this.#socket) return;
    const socket = (this.#socket = new WebSocket(this.#url));
    this.#after(HANDSHAKE_MS, () => this.drop());
    socket.onopen = () => {
      // Not at once: a server that accepts and then closes must be backed off from too.
      this.#after(STEADY_MS, () => (this.#failures = 0));
      socket.onclose = ({ code }) => this.#dropped(code, true);
      this.#listener.opened();
    };
    socket.onmessage = ({ data }) => this.#listener.received(JSON.parse(data));
    socket.onclose = ({ code }) => this.#dropped(code, false);
  }

  /** Returns whether the frame went out. */
  send(frame) {
    if (this.isOpen) this.#socket.send(JSON.stringify(frame));
    return this.isOpen;
  }

  /** Gives up on this socket for a new one. A dead network can take minutes to say so itself. */
  drop() {
    if (this.#socket) this.#dropped(null, this.isOpen);
  }

  close() {
    clearTimeout(this.#timer);
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
  }

  #dropped(code, wasOpen) {
    this.close();
    const delay = Math.min(FIRST_DELAY_MS * 2 ** this.#failures++, LONGEST_DELAY_MS);
    // Spread out, so that a restarted server is not met by every browser at once.
    this.#after(delay * (0.75 + Math.random() / 2), () => this.connect());
    this.#listener.dropped({ code, wasOpen });
  }

  #after(ms, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }
}
