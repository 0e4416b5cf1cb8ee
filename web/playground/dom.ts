// Elements. Strings only ever become text nodes, so no source can turn into markup.

type Child = Node | string | false | null | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  fill(made, ...children);
  return made;
}

/** Replaces the children of `parent`. */
export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => !!child).map((child) => child as Node));
}

export function byId<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** A message of Motzkin's as a sentence, in which `quoted` parts are code. */
export function sentence(message: string): (Node | string)[] {
  const text = `${message.charAt(0).toUpperCase()}${message.slice(1)}.`;
  return text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));
}
