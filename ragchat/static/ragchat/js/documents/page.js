// The Documents page.

import { byId, showText } from "../lib/dom.js";
import { Uploader } from "./uploader.js";

const more = byId("more-documents");

const uploader = new Uploader(({ isEmpty, hasMore }) => {
  byId("no-documents").hidden = !isEmpty || hasMore;
  more.hidden = !hasMore;
});

async function loadMore() {
  showText(byId("documents-problem"), "");
  try {
    await uploader.loadMore();
  } catch (error) {
    showText(byId("documents-problem"), error.message);
  }
}

more.addEventListener("click", loadMore);
loadMore();
