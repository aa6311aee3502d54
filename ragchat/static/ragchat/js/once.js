// On every page: a double click is one click, and a reload does not send a form again.

const RESEND_MS = 5000; // a form that gives a download stays, and may be wanted again
const sentAt = new WeakMap();

// The second click may land on whatever the first put there: Stop, or a dialog's Delete.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button:not([data-repeats])")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  { capture: true },
);

addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  if (event.timeStamp - sentAt.get(event.target) < RESEND_MS) event.preventDefault();
  else sentAt.set(event.target, event.timeStamp);
});

const lasting = document.querySelector("link[rel=canonical]");
if (lasting) history.replaceState(null, "", lasting.href);
