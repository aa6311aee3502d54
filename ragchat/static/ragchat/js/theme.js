// Runs before the first paint. The switch itself is in shell/theme-switch.js.
try {
  document.documentElement.dataset.theme = localStorage.getItem("ragchat-theme") ?? "system";
} catch {
  // Storage is blocked, so the system's theme applies.
}
