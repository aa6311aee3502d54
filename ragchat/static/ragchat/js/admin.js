// What every admin page does.

import "./shell/drawer.js";
import "./shell/forms.js";
import "./shell/print.js";
import "./shell/theme-switch.js";
