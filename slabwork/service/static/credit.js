import {everything, post} from "./api.js";
import {titleOf} from "./compare.js";
import {button, field, fill, form, heading, link, make, note, row, select, show, submit} from "./dom.js";
import {openClause} from "./viewer.js";

function amount({value, unit}) {
  return unit === "percent" ? `${value}%` : `${value} ${unit}${value !== 1 && /^[a-z ]*[^s]$/.test(unit) ? "s" : ""}`;
}

function verdict({credit}) {
  return !credit ? "The credit cannot be worked out" : credit.value ? `You are owed a credit of ${amount(credit)}` : "No credit is owed";
}

function answer(owed) {
  const facts = {
    Period: owed.period, Plan: owed.plan, Uptime: owed.uptime != null && `${owed.uptime}%`,
    Downtime: owed.downtime_minutes != null && amount({value: owed.downtime_minutes, unit: "minute"}),
    Promise: owed.breached != null && (owed.breached ? "broken" : "kept"), "Claim by": owed.deadline,
  };
  const clauses = [...new Map([...owed.clauses, ...owed.neighbours].map(clause => [`${clause.begin}-${clause.end}`, clause])).values()];
  return make("section", {class: "card"}, make("h2", {class: owed.credit?.value > 0 && "good"}, verdict(owed)), make("p", {}, owed.reason),
    make("dl", {}, Object.entries(facts).map(([name, value]) => value && [make("dt", {}, name), make("dd", {}, value)])),
    owed.notes.map(text => note(text)), clauses.length > 0 && make("h3", {}, "The clauses that say so"),
    clauses.map(clause => make("blockquote", {}, link(clause.quote, () => openClause(owed.source, clause)))));
}

export async function credit(settings) {
  const agreements = await everything("api/slas/agreements"), top = heading("Work out a credit");
  if (!agreements.length) return [top, note("There are no agreements yet. ", make("a", {href: "#compare"}, "Add some"), " first.")];
  const result = make("div", {"aria-live": "polite"}), plan = make("select"), planField = field("Plan", plan, "grow");
  const labels = agreements.map(one => [one.source, titleOf(one) === one.source ? one.source : `${titleOf(one)} (${one.source})`]);
  const source = select(labels, settings.source, {onchange: () => listPlans()});
  function listPlans(chosen) {
    const {plans} = agreements[source.selectedIndex];
    fill(plan, [...select([["", "I am not sure"], ...plans.map(name => [name, name])], chosen).options]);
    plan.value = plans.length > 1 && plans.includes(chosen) ? chosen : "";
    planField.hidden = plans.length < 2;
  }
  const uptime = make("input", {inputmode: "decimal", size: 12, placeholder: "99.5", required: true});
  const period = make("input", {size: 22, placeholder: "2026-03, 2026-Q1 or 2026"});
  const log = make("textarea", {rows: 5, class: "code", required: true, placeholder: "start,end\n2026-03-14 09:30,2026-03-14 13:05"});
  const zone = make("input", {value: Intl.DateTimeFormat().resolvedOptions().timeZone, required: true});
  const picker = make("input", {type: "file", accept: ".csv,.tsv,.txt", hidden: true, onchange: async () => {
    log.value = await new Promise(done => Object.assign(new FileReader(), {onload: event => done(event.target.result)}).readAsText(picker.files[0]));
    picker.value = "";
  }});
  const parts = {
    uptime: make("fieldset", {}, row(field("Uptime in percent", uptime))),
    outages: make("fieldset", {}, field("Outages, one a line, under the headings start,end", log),
      make("div", {class: "row fields"}, field("Time zone", zone), button("Load a CSV file", () => picker.click()), picker)),
  };
  function use(kind) {
    for (const [name, part] of Object.entries(parts)) part.hidden = part.disabled = name !== kind;
  }
  const choice = (kind, label) => make("label", {},
    make("input", {type: "radio", name: "known", checked: kind === "uptime", onchange: () => use(kind)}), ` ${label}`);
  const run = () => show(result, async () => (await post("api/slas/credit", {
    source: source.value, plan: plan.value || null, period: period.value.trim() || null,
    ...parts.uptime.hidden ? {outages: log.value, timezone: zone.value.trim()} : {uptime: uptime.value},
  })).map(answer), "Working it out…");
  listPlans(settings.plan);
  use("uptime");
  const question = form(run, make("div", {class: "row fields"}, field("Agreement", source, "grow"), planField),
    make("div", {class: "row", role: "radiogroup", "aria-label": "What you know"},
      choice("uptime", "I know the uptime"), choice("outages", "I have a list of outages")),
    Object.values(parts), make("div", {class: "row fields"}, field("Period (optional; gives the deadline)", period), submit("Work it out")));
  question.addEventListener("input", () => show(result, () => null)); // An answer must not stand beside another question.
  return make("div", {class: "narrow"}, top, question, result);
}
