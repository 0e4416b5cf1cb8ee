// The right side of the page: the nests, and the stages of the chosen one.

import type { EditorView } from "@codemirror/view";
import { byId, element, fill, sentence } from "./dom.js";
import { type Editor, listing } from "./editor.js";
import type { Analysis, Finding, Language, Problem } from "./messages.js";
import type { Inspection, Nest, Order, View } from "./motzkin.js";

const TABS = ["Picture", "Schedule", "Loops", "Dependences", "Model", "Code"] as const;
type Tab = (typeof TABS)[number];

export class Results {
  #analysis: Analysis = { findings: [] };
  #chosen = 0;
  #tab: Tab = "Picture";
  #listings: EditorView[] = [];

  constructor(
    readonly editor: Editor,
    readonly onAxes: (axes: View["axes"]) => void,
  ) {}

  get finding(): Finding | undefined {
    return this.#analysis.findings[this.#chosen];
  }

  show(analysis: Analysis): void {
    this.#analysis = analysis;
    if (!this.finding) this.#chosen = 0;
    this.#report(undefined);
    this.editor.mark(
      analysis.findings.flatMap(({ nest }) =>
        (nest?.causes ?? []).map(({ place }) => ({
          ...place,
          length: place.text.length,
          severity: "warning" as const,
          message: nest?.summary ?? "",
        })),
      ),
    );
    this.#draw();
  }

  /** The last results stay, dimmed, so that the page does not jump while a line is half typed. */
  fail(problem: Problem): void {
    const { reason, line, column = 1 } = problem;
    this.editor.mark(line ? [{ line, column, severity: "error", message: reason }] : []);
    this.#report(problem);
    document.getElementById("loading")?.remove();
  }

  #report(problem: Problem | undefined): void {
    const place = problem?.line && this.#link(problem.line, problem.column ?? 1);
    fill(byId("problem"), place || undefined, " ", ...(problem ? sentence(problem.reason) : []));
    byId("problem").hidden = !problem;
    byId("results").classList.toggle("stale", !!problem);
  }

  #link(line: number, column: number): Node {
    const onclick = () => this.editor.goTo(line, column);
    return element("button", { className: "link", onclick }, `${line}:${column}`);
  }

  #draw(): void {
    const { findings, code } = this.#analysis;
    const chips = findings.map(({ nest }, position) => nest && this.#chip(nest, position));
    fill(byId("nests"), ...(findings.length ? chips : ["There are no loops here."]));
    fill(byId("verdict"), ...(this.finding?.nest ? this.#verdict(this.finding.nest) : []));

    const stages = this.finding?.stages;
    const has = (tab: Tab) => (tab === "Code" ? code : tab === "Model" ? stages?.model : stages);
    const tabs = TABS.filter(has);
    const shown = tabs.includes(this.#tab) ? this.#tab : tabs[0];
    fill(byId("tabs"), ...tabs.map((tab) => this.#tabButton(tab, tab === shown)));

    for (const old of this.#listings.splice(0)) old.destroy();
    const content =
      shown === "Code" ? [this.#listing(code, "c")] : stages && this.#stage(shown, stages);
    fill(byId("stage"), ...(content ?? []));
  }

  #chip(nest: Nest, position: number): Node {
    const onclick = () => {
      this.#chosen = position;
      this.#draw();
      byId("nests").querySelectorAll("button")[position]?.focus();
    };
    const className = `chip ${nest.verdict.replace(" ", "-")}`;
    const properties = { className, ariaPressed: String(position === this.#chosen), onclick };
    const line = element("small", {}, `line ${nest.place.line}`);
    return element("button", properties, nest.function || "not read", line);
  }

  #tabButton(tab: Tab, isShown: boolean): Node {
    const onclick = () => {
      this.#tab = tab;
      this.#draw();
      byId("tabs").querySelector<HTMLElement>("[aria-selected=true]")?.focus();
    };
    return element("button", { role: "tab", ariaSelected: String(isShown), onclick }, tab);
  }

  #verdict(nest: Nest): Node[] {
    const item = (...children: (Node | string)[]) => element("li", {}, ...children);
    const details = [
      ...nest.steps.map(({ what, why }) => item(...sentence(why ? `${what}, ${why}` : what))),
      ...nest.checks.map((check) => item(...sentence(`checked at run time: ${check}`))),
    ];
    const reasons = [
      ...nest.causes.map(({ place, label }) =>
        item(
          this.#link(place.line, place.column),
          " ",
          element("code", {}, place.text),
          ` \u2190 ${label}`,
        ),
      ),
      ...[...nest.notes, ...(nest.advice ? [nest.advice] : [])].map((it) => item(...sentence(it))),
    ];
    const headline = sentence(`${nest.verdict}: ${nest.summary}`);
    return [
      details.length
        ? element("details", {}, element("summary", {}, ...headline), element("ul", {}, ...details))
        : element("p", {}, ...headline),
      element("ul", {}, ...reasons),
    ];
  }

  #stage(tab: Tab | undefined, stages: NonNullable<Finding["stages"]>): (Node | false)[] {
    const orders = stages.after ? [stages.before, stages.after] : [stages.before];
    const pair = (show: (order: Order, title: string) => Node[]) => {
      const title = (at: number) => (stages.after ? ["Before", "After"][at] : "") ?? "";
      const figures = orders.map((order, at) => element("figure", {}, ...show(order, title(at))));
      return element("div", { className: `pair ${tab?.toLowerCase()}` }, ...figures);
    };
    const listings = (text: (order: Order) => string | null, language: Language) =>
      pair((order, title) => [
        element("figcaption", {}, title),
        this.#listing(text(order), language),
      ]);
    switch (tab) {
      case "Schedule":
        return [listings((order) => order.schedule, "sets")];
      case "Loops":
        return [listings((order) => order.loops ?? "// No loops can scan this.", "c")];
      case "Dependences": {
        const lines = stages.dependences.map(({ kind, pairs }) => `${kind} ${pairs}`);
        return [this.#listing(lines.join("\n") || "# There are none.", "sets")];
      }
      case "Model":
        return [this.#listing(stages.model, "sets")];
      default:
        return [pair(picture), stages.counters.length > 2 && this.#axes(stages)];
    }
  }

  #axes({ counters, axes }: Inspection): Node {
    const pairs = counters.flatMap((down, at) =>
      counters.slice(at + 1).map((across) => [down, across] as const),
    );
    const button = (pair: readonly [string, string]) => {
      const ariaPressed = String(pair.join() === axes.join());
      const properties = { className: "chip", ariaPressed, onclick: () => this.onAxes(pair) };
      return element("button", properties, pair.join(" × "));
    };
    return element("div", { className: "axes" }, "Loops shown", ...pairs.map(button));
  }

  #listing(text: string | null | undefined, language: Language): Node {
    const view = listing(text ?? "", language, this.#tab);
    this.#listings.push(view);
    return view.dom;
  }
}

/** As an image, an SVG document can neither run scripts nor touch the page. */
function picture(order: Order, title: string): Node[] {
  const src = `data:image/svg+xml,${encodeURIComponent(order.picture)}`;
  return [element("img", { src, alt: `The iteration space ${title.toLowerCase()}` })];
}
