import {everything} from "./api.js";
import {field, make, note, select} from "./dom.js";
import {go, here} from "./place.js";

let switched = false;

// The collection that the address names, or else the one used last, and a control that changes it.
export async function chooseCollection(settings) {
  const all = await everything("api/collections"), named = name => all.find(other => other.name === name);
  const chosen = named(settings.collection) ?? named(sessionStorage.collection) ?? all.find(other => other.has_model) ?? all[0];
  if (!chosen) return {};
  sessionStorage.collection = chosen.name;
  const onchange = event => {
    switched = true; // So that the arrow keys go on working in the next drawing of this control.
    go(here().view, {...here().settings, collection: event.target.value});
  };
  const control = select(all.map(({name}) => [name, name]), chosen.name, {onchange, "data-first": switched});
  switched = false;
  return {chosen, chooser: field("Collection", control, "inline")};
}

export const noModel = () => note("There is nothing here yet. ", make("a", {href: "#documents"}, "Add documents"), " first.");
