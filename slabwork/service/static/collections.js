import {everything} from "./api.js";
import {field, make, note, select} from "./dom.js";
import {go, here} from "./place.js";

// The collection that the address names, or else the one used last, and a control that changes it.
export async function chooseCollection(settings) {
  const all = await everything("api/collections"), named = name => all.find(other => other.name === name);
  const chosen = named(settings.collection) ?? named(sessionStorage.collection) ?? all.find(other => other.has_model) ?? all[0];
  if (!chosen) return {};
  sessionStorage.collection = chosen.name;
  const onchange = event => go(here().view, {...here().settings, collection: event.target.value});
  return {chosen, chooser: field("Collection", select(all.map(({name}) => [name, name]), chosen.name, {onchange}), "inline")};
}

export const noModel = () => note("There is nothing here yet. ", make("a", {href: "#documents"}, "Add documents"), " first.");
