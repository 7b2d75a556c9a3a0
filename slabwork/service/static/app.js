import {annotate} from "./annotate.js";
import {compare} from "./compare.js";
import {credit} from "./credit.js";
import {documents} from "./documents.js";
import {show} from "./dom.js";
import {map} from "./map.js";
import {here} from "./place.js";
import {query} from "./query.js";
import {search} from "./search.js";

const views = new Map(Object.entries({documents, search, map, annotate, compare, credit, query}));
const main = document.querySelector("main");

async function draw(event) {
  const {view, settings} = here(), name = views.has(view) ? view : "documents";
  for (const dialog of document.querySelectorAll("dialog.viewer")) dialog.close();
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
    if (tab.ariaCurrent) document.title = `${tab.textContent} – Slabwork`;
  }
  main.replaceChildren();
  await show(main, () => views.get(name)(settings));
  (main.querySelector("[data-first]") ?? (event && main.querySelector("h1")))?.focus();
}

addEventListener("hashchange", draw);
// Files may be dropped anywhere. Left to itself, the browser would open them in place of this page.
for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, event => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
    if (kind === "drop") main.querySelector(".drop")?.dispatchEvent(new CustomEvent("files", {detail: event.dataTransfer}));
  });
}
draw();
