// Whoever reaches this page is signed out, and the next person at this tab may be someone else.

import { forgetUnsent } from "./lib/unsent.js";

forgetUnsent();
