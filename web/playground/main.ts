// The page: it connects the editor, the controls and the worker.

import { byId, element, fill } from "./dom.js";
import { Editor } from "./editor.js";
import { EXAMPLES } from "./examples.js";
import type { AnalystCalls, Draft } from "./messages.js";
import type { OptimizeOptions, View } from "./motzkin.js";
import { Results } from "./results.js";
import { Thread } from "./thread.js";
import { Timing } from "./timing.js";

/** The milliseconds without a key after which the source is analysed. */
const PAUSE = 200;
/** The milliseconds for which the analysis of an older source may hold up that of a newer one. */
const PATIENCE = 1500;

const examples = byId<HTMLSelectElement>("examples");
const language = byId<HTMLSelectElement>("language");
const machine = byId<HTMLSelectElement>("machine");
const reassociate = byId<HTMLInputElement>("reassociate");

const analyst = new Thread<AnalystCalls>("analyst.js");
const timing = new Timing();
const editor = new Editor(byId("editor"), edited, run);
const results = new Results(editor, (axes) => {
  view = { axes };
  refresh();
});

let view: View = {};
/** Counts changes, so that an answer to an older state is known as such. */
let revision = 0;
let isBusy = false;
/** Whether the nests on show are those of the source. Run takes its function from them. */
let nests: "current" | "outdated" | "awaited by Run" = "outdated";
let timer: ReturnType<typeof setTimeout> | undefined;

function options(): OptimizeOptions {
  return { machine: machine.value as OptimizeOptions["machine"], reassociate: reassociate.checked };
}

function edited(): void {
  const { source } = editor.draft;
  examples.value = [...EXAMPLES].find(([, it]) => it.source === source)?.[0] ?? "";
  changed(PAUSE);
}

function changed(delay = 0): void {
  nests = "outdated";
  timing.reset();
  refresh(delay);
}

function refresh(delay = 0): void {
  revision++;
  byId("results").ariaBusy = "true";
  clearTimeout(timer);
  timer = setTimeout(analyse, delay);
}

async function analyse(): Promise<void> {
  remember();
  if (isBusy) {
    timer = setTimeout(() => analyst.stop("superseded"), PATIENCE);
    return;
  }
  isBusy = true;
  for (let answered = -1; answered !== revision; ) {
    answered = revision;
    const reply = await analyst.call("analyse", editor.draft, options(), view);
    // This loop takes over from the timer of any change that came meanwhile.
    clearTimeout(timer);
    remember();
    if (answered !== revision) continue;
    if ("answer" in reply) results.show(reply.answer);
    else results.fail(reply.problem);
  }
  isBusy = false;
  byId("results").ariaBusy = "false";
  const isAwaited = nests === "awaited by Run";
  nests = "current";
  if (isAwaited) run();
}

function run(): void {
  const { language, source } = editor.draft;
  if (language !== "c") return;
  if (nests === "current") timing.toggle(source, options(), results.finding?.nest?.function);
  else nests = "awaited by Run";
}

function open(draft: Draft): void {
  editor.draft = draft;
  language.value = draft.language;
  document.body.dataset.language = draft.language;
  view = {};
  changed();
}

/** The present text stays in the browser's history, where Back finds it. */
function openExample(example: Draft): void {
  remember();
  history.pushState(null, "");
  open(example);
}

/** The state is in the fragment, which no server sees. */
function link(): string {
  const state = new URLSearchParams({ machine: machine.value, ...editor.draft });
  if (reassociate.checked) state.set("reassociate", "");
  return new URL(`#${state}`, location.href).href;
}

function remember(): void {
  try {
    const address = link();
    if (address !== location.href) history.replaceState(null, "", address);
  } catch {
    // Browsers limit how long an address is and how often it changes. The page works without it.
  }
}

function openLink(): void {
  const state = new URLSearchParams(location.hash.slice(1));
  machine.value = state.get("machine") ?? "";
  if (!machine.value) machine.selectedIndex = 0;
  reassociate.checked = state.has("reassociate");
  const source = state.get("source");
  if (source === null) openFirstExample("c");
  else open({ language: state.get("language") === "sets" ? "sets" : "c", source });
}

function openFirstExample(wanted: string): void {
  const example = [...EXAMPLES.values()].find((it) => it.language === wanted);
  if (example) open(example);
}

async function share(): Promise<void> {
  remember();
  const button = byId("share");
  try {
    await navigator.clipboard.writeText(link());
    fill(button, "Link copied");
  } catch {
    fill(button, "Copy the address");
  }
  setTimeout(() => fill(button, "Share"), 2000);
}

for (const [kind, label] of [
  ["c", "C"],
  ["sets", "Set notation"],
]) {
  const names = [...EXAMPLES].filter(([, it]) => it.language === kind).map(([name]) => name);
  examples.append(element("optgroup", { label }, ...names.map((name) => new Option(name))));
}
examples.onchange = () => openExample(EXAMPLES.get(examples.value) ?? editor.draft);
// The user's own text stays; an example would only be an error in the other language.
language.onchange = () => {
  if (examples.value) openFirstExample(language.value);
  else open({ ...editor.draft, language: language.value as Draft["language"] });
};
machine.onchange = reassociate.onchange = () => changed();
byId("run").onclick = run;
byId("share").onclick = share;
window.onhashchange = openLink;
openLink();
