import {collectionPath, get, post, request} from "./api.js";
import {chooseCollection} from "./collections.js";
import {ask, button, counted, field, form, heading, make, note, row, show, submit} from "./dom.js";
import {go} from "./place.js";
import {shelf} from "./shelf.js";

const FIRST_NAME = "documents";

function ready(count) {
  return make("p", {}, make("b", {class: "good"}, `Ready: ${counted(count, "document")}. `),
    make("a", {href: "#search"}, "Search them"), " or ", make("a", {href: "#map"}, "see the map"), ".");
}

export async function documents(settings) {
  const {chosen, chooser} = await chooseCollection(settings), name = chosen?.name ?? FIRST_NAME, path = collectionPath(name);
  const trouble = make("div");
  const create = () => show(trouble, async () => {
    const input = make("input", {required: true, maxlength: 60, pattern: "[^\\/]*", title: "Letters, digits, spaces and . - _"});
    if (!await ask("New collection", ["Create"], field("Name", input))) return;
    go("documents", {collection: (await (await request("PUT", collectionPath(input.value.trim()))).json()).name});
  }, "");
  const remove = () => show(trouble, async () => {
    if (!await ask(`Delete “${name}”?`, ["Delete"], note("Its files and its model are deleted from the server."))) return;
    await request("DELETE", path);
    go("documents");
  }, "");
  const top = [heading("Documents", chooser, button("New collection", create)), trouble];
  if (chosen?.read_only) {
    return make("div", {class: "narrow"}, top, ready((await get(`${path}/model`)).documents),
      note("This model was made by a command, and cannot be changed here. To add files, make a new collection."));
  }
  const saved = chosen?.last_job?.options ?? {};
  const rank = make("input", {type: "number", min: 1, max: 1000, value: saved.rank ?? 200, required: true});
  const texts = Object.entries({language: "english", text_field: "text", id_field: "id"});
  const [language, text, id] = texts.map(([key, usual]) => make("input", {size: 12, value: saved[key] ?? usual, required: true}));
  const options = () => ({...saved, rank: +rank.value, language: language.value.trim().toLowerCase(), text_field: text.value, id_field: id.value});
  const {intake, files, run} = shelf({
    path, holdings: chosen ?? {files: 0, up_to_date: true}, invitation: "Drop documents here to search and map them.",
    action: "Build the model", start: () => post(`${path}/build`, options()), ready: outcome => ready(outcome.documents),
  });
  return make("div", {class: "narrow"}, top, intake,
    make("details", {}, make("summary", {}, "Settings"),
      form(run, make("div", {class: "row fields"}, field("Language", language), field("Dimensions", rank),
        field("Column with the text", text), field("Column with the name", id), submit("Build again"))),
      note("Each row of a CSV, JSON Lines or Parquet file is a document, if it has the column with the text."),
      row(button("Delete this collection", remove))),
    make("h2", {}, "Files"), files);
}
