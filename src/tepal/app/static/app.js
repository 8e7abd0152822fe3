// The address says which screen to show, so that a reload and the back button work.

import { byId } from "./dom.js";
import { showHome } from "./home.js";
import { showRun } from "./run.js";
import { showSetup } from "./setup.js";

const query = new URLSearchParams(location.search);
byId("home-link").hidden = !query.has("run") && !query.has("table");
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

if (query.has("run")) await showRun(query.get("run"));
else if (query.has("table")) await showSetup(query.get("table"));
else await showHome();
