import {collectionPath, get, request} from "./api.js";
import {chooseCollection, noModel} from "./collections.js";
import {button, field, form, frame, heading, link, make, note, paged, row, select, show, submit} from "./dom.js";
import {remember} from "./place.js";
import {reading, viewer} from "./viewer.js";

const MODES = [["hybrid", "Words and meaning"], ["bm25", "Words only"], ["lsa", "Meaning only"]];

export const pipelineChooser = (pipelines, chosen, onchange) =>
  select(pipelines.map(({name, description}) => [name, `${name}: ${description.replace(/\.$/, "")}`]), chosen, {onchange});

function marksOf(passage) {
  let at = passage?.begin;
  return passage?.pieces.map(({text, marked}) => [at, at += Array.from(text).length, marked]).filter(piece => piece[2]) ?? [];
}

function hitList(path, route, query, empty, before = () => {}) {
  const draw = hit => make("li", {},
    link(hit.id, () => { before(); openDocument(path, hit); }), make("small", {title: "Score"}, hit.score.toFixed(2)),
    hit.passage && make("p", {dir: "auto"}, hit.passage.begin > 0 && "… ",
      hit.passage.pieces.map(({text, marked}) => marked ? make("mark", {}, text) : text)));
  return paged(offset => get(`${path}/${route}`, {...query, offset}), draw, rows => make("ol", {class: "list hits"}, rows), note(empty));
}

export function openDocument(path, {id, passage}) {
  const marks = marksOf(passage), [begin, end] = marks[0] ?? [], slot = make("div", {class: "grow"});
  let pipeline = "terms";
  const tabs = {
    Text: async () => reading((await get(`${path}/document`, {id})).text, marks),
    Layers: async () => {
      const page = await request("GET", `${path}/layers`, {query: {id, pipeline, format: "html", begin, end}});
      return frame("Layers", await page.text());
    },
    Similar: () => hitList(path, "similar", {id}, "No other document is like this one.", close),
  };
  const buttons = Object.keys(tabs).map(name => button(name, () => choose(name)));
  const {display, close} = viewer(id, "", row(buttons, slot));
  function choose(name) {
    for (const tab of buttons) tab.ariaPressed = tab.textContent === name;
    slot.hidden = name !== "Layers";
    display(tabs[name]);
  }
  show(slot, async () => field("Pipeline", pipelineChooser(await get("api/pipelines"), pipeline, event => {
    pipeline = event.target.value;
    choose("Layers");
  }), "inline"));
  choose("Text");
}

export async function search(settings) {
  const {chosen, chooser} = await chooseCollection(settings);
  if (!chosen?.has_model) return make("div", {class: "narrow"}, heading("Search", chooser), noModel());
  const path = collectionPath(chosen.name), results = make("div", {"aria-live": "polite"});
  const words = make("input", {
    type: "search", class: "grow", value: settings.q, required: true, "data-first": true, "aria-label": "Search for",
    placeholder: "A few words, or a whole paragraph",
  });
  const mode = select(MODES, settings.mode, {"aria-label": "Match by", onchange: () => words.value && run()});
  const find = () => show(results, () => hitList(path, "search", {q: words.value, mode: mode.value},
    "Nothing was found. No document has these words, or they are too common to search for."), "Searching…");
  function run() {
    remember({collection: chosen.name, q: words.value, mode: mode.value});
    find();
  }
  if (settings.q) find();
  return make("div", {class: "narrow"}, heading("Search", chooser), form(run, row(words, mode, submit("Search"))), results);
}
