// Elements. Text only ever becomes a text node or an attribute, never markup.

/** @typedef {any} Content A node, a text, something false for nothing, or a list of those. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any>} attributes A function among them listens to the event of that name.
 * @param {Content[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  return fill(element, children);
}

/**
 * @template {Element} Holder
 * @param {Holder} holder
 * @param {Content} content
 */
export function fill(holder, content) {
  holder.replaceChildren(...[content].flat(99).filter((child) => child || child === 0));
  return holder;
}

export const section = (title, ...content) => el("section", {}, el("h2", {}, title), content);
export const soft = (...content) => el("p", { class: "soft" }, content);
export const list = (items) =>
  items.length > 0 &&
  el(
    "ul",
    {},
    items.map((item) => el("li", {}, item)),
  );
export const button = (label, click, more = {}) => el("button", { type: "button", click, ...more }, label);

/** A command or a patch, whole, with a button that copies it. */
export function copyable(text) {
  const copy = button(
    "Copy",
    async () => {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
      setTimeout(() => fill(copy, "Copy"), 2000);
    },
    { "aria-live": "polite" },
  );
  return el("div", { class: "code" }, el("pre", {}, text), copy);
}
