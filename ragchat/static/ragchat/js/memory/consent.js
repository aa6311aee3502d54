// The Memory page's setting: on, ask first, paused or off.

import { request } from "../lib/api.js";
import { byId } from "../lib/dom.js";
import { confirmErasure } from "../lib/erasure.js";
import { announce, toast } from "../lib/notify.js";
import { choose } from "./choosing.js";
import { MEMORY_NOUNS, NO_RECALL } from "./erasing.js";
import { offerLearning } from "./learning.js";

const form = byId("consent");

/** The view has changed(consent), and learning() for when earlier conversations are being read. */
export async function startConsent(view) {
  let consent;
  const save = async (memory) => (consent = await choose(memory, form.dataset));

  function show() {
    if (consent.chosen) byId("why-paused")?.remove();
    for (const input of form.elements.memory) {
      input.checked = consent.chosen && input.value === consent.memory;
    }
    offerLearning(consent, (hasBegun) => {
      form.querySelector(":checked").focus();
      if (hasBegun) view.learning();
    });
    view.changed(consent);
  }

  form.addEventListener("change", async ({ target: { value } }) => {
    try {
      if (value === "off") await confirmOff(() => save(value));
      else await save(value).then(() => announce("Saved."));
    } catch (error) {
      toast(error.message);
    }
    show();
  });

  try {
    consent = await request("GET", form.dataset.api);
  } catch (error) {
    return toast(error.message);
  }
  form.querySelector("fieldset").disabled = false;
  show();
}

const confirmOff = (action) =>
  confirmErasure({
    url: byId("facts").dataset.api,
    nouns: MEMORY_NOUNS,
    title: "Turn memory off?",
    text: (counts) =>
      counts
        ? `This erases ${counts}, and cannot be undone. ${NO_RECALL} To keep your memory unused, pause it instead.`
        : `No facts are remembered, so none is lost. ${NO_RECALL}`,
    label: "Turn off and erase",
    action,
  });
