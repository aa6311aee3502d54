// The receipt for a deleted account, which the Privacy page left in this tab.

import { byId, fromTemplate, showText } from "../lib/dom.js";

const receipt = JSON.parse(sessionStorage.getItem("receipt"));

function addLine(name, value) {
  const line = fromTemplate("line-template");
  line.querySelector("dt").textContent = name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
  line.querySelector("dd").textContent = value;
  byId("receipt-lines").append(line);
}

function show({ erased, held, audit_entry, leftovers, note }) {
  byId(held ? "when-held" : "when-erased").hidden = false;
  for (const [kind, count] of Object.entries(erased)) {
    addLine(kind === "turns" ? "messages" : kind, count.toLocaleString("en"));
  }
  if (leftovers) addLine("rows left behind", leftovers.rows);
  if (leftovers?.bytes != null) addLine("copies left on disk", leftovers.bytes);
  if (audit_entry) addLine("audit entry", `No. ${audit_entry}`);
  showText(byId("receipt-note"), note);
  const file = new Blob([JSON.stringify(receipt, null, 2)], { type: "application/json" });
  byId("save-receipt").href = URL.createObjectURL(file);
  byId("receipt").hidden = false;
}

if (receipt) show(receipt);
else byId("no-receipt").hidden = false;
