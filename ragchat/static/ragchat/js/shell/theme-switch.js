import { byId } from "../lib/dom.js";

const KEY = "ragchat-theme";

function show(theme) {
  document.documentElement.dataset.theme = theme;
  for (const input of byId("theme").querySelectorAll("input")) {
    input.checked = input.value === theme;
  }
}

show(document.documentElement.dataset.theme ?? "system");

byId("theme").addEventListener("change", ({ target }) => {
  show(target.value);
  localStorage.setItem(KEY, target.value);
});

addEventListener("storage", ({ key, newValue }) => {
  if (key === KEY) show(newValue ?? "system");
});
