import {get, request} from "./api.js";
import {field, form, frame, heading, make, note, show, submit} from "./dom.js";
import {pipelineChooser} from "./search.js";

const SAMPLE = "Norvale Ltd. keeps the service available 99.95% of each month. If it does not, ask for a credit within 30 days.";

export async function annotate() {
  const text = make("textarea", {rows: 4, required: true, dir: "auto"}, SAMPLE), layers = make("div");
  const pipeline = pipelineChooser(await get("api/pipelines"), "terms");
  const run = () => show(layers, async () => {
    const page = await request("POST", "api/annotate", {query: {format: "html"}, json: {text: text.value, pipeline: pipeline.value}});
    return frame("Layers", await page.text(), {class: "short"});
  }, "Annotating…");
  return [heading("Annotate"), note("Paste a text to see what a pipeline finds in it. The text is not kept."),
    form(run, field("Text", text), make("div", {class: "row fields"}, field("Pipeline", pipeline), submit("Annotate"))), layers];
}
