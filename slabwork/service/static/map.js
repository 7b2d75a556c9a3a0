import {collectionPath, get, request} from "./api.js";
import {chooseCollection, noModel} from "./collections.js";
import {frame, heading, link, make, show, table} from "./dom.js";
import {openDocument} from "./search.js";

export async function map(settings) {
  const {chosen, chooser} = await chooseCollection(settings);
  if (!chosen?.has_model) return [heading("Map", chooser), noModel()];
  const path = collectionPath(chosen.name), picture = make("div", {class: "picture"}), topics = make("div");
  const topic = ({terms, documents, examples}) => make("tr", {},
    make("td", {}, terms.slice(0, 8).join(", ")), make("td", {}, documents.toLocaleString("en")),
    make("td", {}, examples.map(id => make("div", {}, link(id, () => openDocument(path, {id}))))));
  const drawn = show(picture, async () => frame("Map", await (await request("GET", `${path}/map`)).text()), "Drawing the map…");
  show(topics, async () => {
    await drawn; // Then the server needs only one of its processes for this view.
    return table("", ["Telling words", "Documents", "Most typical"], (await get(`${path}/clusters`)).map(topic));
  });
  return [heading("Map", chooser), picture, make("h2", {}, "Topics"), topics];
}
