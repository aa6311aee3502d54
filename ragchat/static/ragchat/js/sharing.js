// A shared chat comes whole from the server. This lets its wide tables scroll, by keyboard too.

for (const block of document.querySelectorAll(".prose > :not(pre)")) block.dir = "auto";

for (const table of document.querySelectorAll(".prose table")) {
  const frame = Object.assign(document.createElement("div"), { className: "table", tabIndex: 0 });
  Object.assign(frame, { role: "group", ariaLabel: "Table" });
  table.replaceWith(frame);
  frame.append(table);
}
