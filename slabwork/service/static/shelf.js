// Uploaded files and the job that reads them: the same for a collection and for the SLAs.
import {get, post, request} from "./api.js";
import {ask, button, counted, fill, link, make, note, paged, problem, row, save, show} from "./dom.js";

const isOpen = job => job?.state === "queued" || job?.state === "running";

function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  return `${+(bytes / 1024 ** power).toFixed(power > 1 ? 1 : 0)} ${["bytes", "KB", "MB", "GB"][power]}`;
}

async function* filesUnder(entry) {
  if (entry.isFile) return yield [entry.fullPath.slice(1), await new Promise((found, failed) => entry.file(found, failed))];
  const reader = entry.createReader();
  for (let part; (part = await new Promise((found, failed) => reader.readEntries(found, failed))).length;) {
    for (const child of part) if (!child.name.startsWith(".")) yield* filesUnder(child);
  }
}

async function dropped(transfer) {
  // The browser empties the transfer at the first await.
  const items = [...transfer.items].filter(item => item.kind === "file").map(item => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = [];
  for (const [entry, file] of items) {
    if (entry?.isDirectory) for await (const inner of filesUnder(entry)) found.push(inner);
    else found.push([file.name, file]);
  }
  return found;
}

function losses({failed, skipped, losses}) {
  const counts = [failed && `${counted(failed, "document")} could not be read`, skipped && `${counted(skipped, "file")} held no text`];
  return losses.length > 0 && make("details", {open: failed > 0 && losses.length < 6},
    make("summary", {}, counts.filter(Boolean).join("; ")),
    make("ul", {}, losses.map(loss => make("li", {}, make("b", {}, loss.document), `: ${loss.reason}`))));
}

// `start` begins the job. `ready` describes a finished one, and `changed` is called after each.
export function shelf({path, holdings, invitation, action, start, ready, changed = () => {}, mayBeEmpty = false}) {
  const filePath = name => `${path}/files/${name.split("/").map(encodeURIComponent).join("/")}`;
  const status = make("div", {role: "status"}), trouble = make("div"), files = make("div");
  const picker = make("input", {type: "file", multiple: true, hidden: true, onchange: () => {
    add([...picker.files].map(file => [file.name, file]));
    picker.value = "";
  }});
  const drop = make("div", {class: "drop", onfiles: async event => add(await dropped(event.detail))},
    make("p", {}, invitation), make("p", {}, button("Choose files", () => picker.click(), {class: "primary"})), picker,
    make("small", {}, "PDF, Word, web pages, text, mail, spreadsheets, whole folders and archives"));
  // These stay in place while a job runs, so that Cancel keeps the keyboard's focus.
  const activity = make("span"), bar = make("progress", {"aria-label": "Progress"});
  const cancel = button("Cancel", () => attempt(() => post(`api/jobs/${holdings.last_job.id}/cancel`))), working = row(bar, activity, cancel);
  let uploads = Promise.resolve(), uploading = false, timer;

  function showProgress(text, done, total, cancellable) {
    activity.textContent = text;
    if (total) Object.assign(bar, {max: total, value: done}); else bar.removeAttribute("value");
    cancel.hidden = !cancellable;
    if (!working.isConnected) fill(status, working);
  }

  function draw() {
    const job = holdings.last_job;
    drop.classList.toggle("slim", holdings.files > 0);
    clearTimeout(timer);
    if (uploading) return;
    if (isOpen(job)) {
      const {activity = job.state === "queued" ? "Waiting for another job" : "Starting", done, total} = job.progress ?? {};
      showProgress(done ? `${activity}: ${done.toLocaleString("en")}` : `${activity}…`, done, total, true);
      timer = setTimeout(() => drop.isConnected && refresh(), 400);
      return;
    }
    const outcome = holdings.outcome, due = !holdings.up_to_date || (job && job.state !== "done");
    fill(status, job?.state === "failed" && problem({message: `That failed. ${job.error}`}),
      job?.state === "cancelled" && note("Cancelled. Nothing was changed."),
      outcome && [ready(outcome), losses(outcome)],
      due && row(button(action, () => attempt(run), {class: "primary"}),
        outcome && !holdings.up_to_date && make("span", {class: "faint"}, "The files have changed since.")));
  }

  async function refresh() {
    const before = holdings.last_job;
    try {
      holdings = await get(path);
    } catch (error) {
      return fill(status, problem(error), row(button("Try again", refresh)));
    }
    draw();
    if (holdings.last_job?.state === "done" && (isOpen(before) || before?.id !== holdings.last_job.id)) changed();
  }

  async function attempt(act) {
    await act().catch(error => trouble.append(problem(error)));
    await refresh();
  }

  async function run() {
    // A job that is still open would miss the latest files. If it has just ended, all is well too.
    if (isOpen(holdings.last_job)) await post(`api/jobs/${holdings.last_job.id}/cancel`).catch(() => {});
    await start();
  }

  async function send(name, file, batch) {
    for (let copy = 1; ; copy++) {
      const own = copy > 1 ? name.replace(/(\.tar)?(\.[^./]*)?$/, ` (${copy})$&`) : name;
      try {
        return await request("PUT", filePath(own), {body: file, headers: batch.choice === "Replace" ? {} : {"If-None-Match": "*"}});
      } catch (error) {
        if (error.status !== 412) throw error;
        batch.choice ??= await ask(`“${name}” is here already`, ["Keep both", "Replace"], note("Your choice holds for all the files that you are adding."));
        if (!batch.choice) return null;
        if (batch.choice === "Replace") copy = 0;
      }
    }
  }

  function add(named) {
    uploads = uploads.then(() => named.length && attempt(async () => {
      const most = (await get("api/limits")).upload_bytes, batch = {};
      let sent = 0;
      fill(trouble);
      uploading = true;
      for (const [done, [name, file]] of named.entries()) {
        showProgress(`Uploading ${done + 1} of ${named.length}: ${name}`, done, named.length > 1 && named.length, false);
        try {
          if (file.size > most) throw new Error(`It is larger than ${size(most)}, which is the limit.`);
          if (await send(name, file, batch)) sent++;
        } catch (error) {
          trouble.append(problem({message: `${name} was not added. ${error.message}`}));
        }
      }
      uploading = false;
      listFiles();
      if (sent) await run();
    }));
  }

  async function remove(name) {
    if (!await ask(`Remove “${name}”?`, ["Remove"])) return;
    await attempt(async () => {
      await request("DELETE", filePath(name));
      if (mayBeEmpty || holdings.files > 1) await run();
    });
    listFiles();
  }

  function fileRow({name, bytes}) {
    const download = () => attempt(async () => save(await (await request("GET", filePath(name))).blob(), name.split("/").pop()));
    return make("li", {}, make("span", {}, link(name, download, {title: "Download"})), make("small", {}, size(bytes)),
      link("Remove", () => remove(name), {"aria-label": `Remove ${name}`}));
  }

  const listFiles = () => show(files, () => paged(offset => get(`${path}/files`, {offset, limit: 50}), fileRow,
    rows => make("ul", {class: "list", "aria-label": "Files"}, rows), note("No files yet.")));

  draw();
  if (holdings.files) listFiles(); else fill(files, note("No files yet."));
  return {intake: [drop, trouble, status], files, run: () => attempt(run)};
}
