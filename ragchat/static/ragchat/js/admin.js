// What every admin page does.

import "./shell/drawer.js";
import "./shell/forms.js";
import "./shell/theme-switch.js";

document.getElementById("print")?.addEventListener("click", () => print());
