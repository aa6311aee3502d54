// A menu that the options buttons in a list share.

const MARGIN_PX = 8;

/** `onChoose` gets the chosen button's value, and the id of the item that the menu was opened on. */
export function startMenu(menu, list, onChoose) {
  const openers = `[popovertarget="${menu.id}"]`;
  let opener = null;

  list.addEventListener("click", (event) => {
    const button = event.target.closest(openers);
    if (!button) return;
    event.preventDefault();
    const wasOpenHere = button.parentElement.matches(".has-menu");
    menu.hidePopover();
    if (wasOpenHere) return;
    opener = button;
    menu.showPopover({ source: button });
    place(menu, button);
  });

  menu.addEventListener("beforetoggle", ({ newState }) => {
    opener.parentElement.classList.toggle("has-menu", newState === "open");
  });

  menu.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const choices = [...menu.children].filter((choice) => !choice.hidden);
    choices.at((choices.indexOf(event.target) + step) % choices.length).focus();
  });

  menu.addEventListener("click", ({ target }) => {
    const choice = target.closest("button");
    if (!choice) return;
    menu.hidePopover();
    opener.focus();
    onChoose(choice.value, opener.closest("[data-id]").dataset.id);
  });
}

function place(menu, button) {
  const anchor = button.getBoundingClientRect();
  const fitsBelow = anchor.bottom + menu.offsetHeight + MARGIN_PX < innerHeight;
  menu.style.top = `${fitsBelow ? anchor.bottom : anchor.top - menu.offsetHeight}px`;
  menu.style.left = `${Math.min(anchor.left, innerWidth - menu.offsetWidth - MARGIN_PX)}px`;
}
