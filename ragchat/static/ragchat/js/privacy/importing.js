// Importing an export of ragchat's or another product's, and saying what came of it.

import { getPage, request } from "../lib/api.js";
import { byId, countedKinds, showText } from "../lib/dom.js";
import { refreshConversations } from "../shell/conversation-list.js";

const POLL_MS = 700;
const NOUNS = {
  conversations: "conversation",
  turns: "message",
  projects: "project",
  facts: "fact",
  files: "file",
};
const LEFT_OUT = {
  conversations: "empty conversation",
  pictures: "picture",
  files: "file",
  recordings: "recording",
  widgets: "widget",
  reasoning: "reasoning step",
  tool_steps: "tool step",
  hidden: "hidden or textless message",
  project_files: "project file",
  memory_files: "memory file",
};
const [button, input, result, bar] = ["import", "import-file", "import-result", "import-progress"].map(byId);
let lastFile;
let isBringingBack = false;

const phrase = (counts = {}, nouns = NOUNS) => countedKinds(counts, nouns);

function describe({ added, already_here, completed, skipped, left_out, broken, memory, error, problems = [] }) {
  const isUnused = memory === "off" || memory === "paused";
  const leftOut = left_out ? phrase({ ...skipped, ...left_out }, LEFT_OUT) : phrase(skipped);
  const summary = [
    error,
    phrase(added) ? `Added ${phrase(added)}.` : !completed && "Nothing was added.",
    completed && `Completed ${phrase({ turns: completed })} from an earlier import.`,
    phrase(already_here) && `Already here: ${phrase(already_here)}.`,
    leftOut && `Left out: ${leftOut}.`,
    left_out?.additions &&
      `Not completed, as something in the conversation was erased here: ${phrase({ turns: left_out.additions })}.`,
    phrase(broken) && `Could not be read: ${phrase(broken)}.`,
    left_out?.citations &&
      `Left out, as the export names no source: ${phrase(left_out, { citations: "citation" })}.`,
    skipped.facts && isUnused && `Your memory is ${memory}. Turn it on and import again to bring facts in.`,
    added.facts && memory === "review" && "The facts wait for your approval on the Memory page.",
  ];
  return [summary.filter(Boolean).join(" "), ...problems].join("\n");
}

function report(text, isError = false) {
  if (result.textContent !== text) showText(result, text);
  result.classList.toggle("error", isError);
}

function offerDeleted(counts) {
  const offer = byId("import-deleted");
  offer.hidden = !counts;
  offer.firstChild.textContent = `Not imported, because they were deleted here: ${counts}.`;
}

/** ragchat's own export has been imported by the time of the reply. The others are jobs. */
async function follow(reply) {
  button.disabled = true;
  try {
    let outcome = await reply;
    while (outcome.status === "pending") {
      report("Importing. It goes on if you leave this page.");
      Object.assign(bar, { hidden: false, value: outcome.progress });
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      outcome = await request("GET", `${button.dataset.jobs}${outcome.id}/`).catch((error) => {
        if (error.status && error.status < 500) throw error;
        return outcome; // it outlasts a restart of the server
      });
    }
    report(describe(outcome), outcome.status === "failed");
    offerDeleted(phrase(outcome.deleted));
  } catch (error) {
    report(error.message, true);
  }
  [button.disabled, bar.hidden] = [false, true];
  refreshConversations();
}

function upload(file, bringBack) {
  const { api, megabytes } = button.dataset;
  byId("import-deleted").hidden = true;
  if (file.size > megabytes * 2 ** 20) {
    const advice = "If it is ChatGPT’s or Claude’s, unpack it and import its conversations JSON.";
    return report(`The file is over ${megabytes} MB. ${advice}`, true);
  }
  const body = new FormData();
  body.append("file", (lastFile = file));
  report("Uploading. A large export can take a few minutes.");
  follow(request("POST", `${api}?bring_back=${bringBack}`, body));
}

function chooseFile(bringBack) {
  isBringingBack = bringBack;
  input.click();
}

input.addEventListener("change", () => {
  const [file] = input.files;
  input.value = "";
  if (file) upload(file, isBringingBack);
});

button.addEventListener("click", () => chooseFile(false));
// After a reload the report is still shown, but the page no longer has the file.
byId("bring-back").addEventListener("click", () => (lastFile ? upload(lastFile, true) : chooseFile(true)));

getPage(button.dataset.jobs).then(
  ({ results: [latest] }) => latest && result.hidden && follow(latest),
  () => {}, // only an earlier report is missed
);
