// Keeps lists of cards up to date. What comes from the server is only ever set as text.

/**
 * A view draws one kind of item. mount fills in a new card, and may return a function that updates it.
 * @template T
 * @typedef {{ template: string, key: (item: T) => string, mount: (node: HTMLElement, item: T) => ((item: T) => void) | void }} View
 */

/** @param {ParentNode} node @param {string} selector */
export const part = (node, selector) => /** @type {HTMLElement} */ (node.querySelector(selector));

/** @param {ParentNode} node @param {string} selector */
export const field = (node, selector) => /** @type {HTMLInputElement} */ (node.querySelector(selector));

/** @param {string} id */
export const byId = (id) => part(document, `#${id}`);

/** @param {string} tag @param {string} textContent */
export function element(tag, textContent = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent, className });
}

/**
 * Leaves text that is the same alone, and with it what a person has selected there.
 * @param {HTMLElement} node @param {string} text @param {string} [tone]
 */
export function setText(node, text, tone) {
  if (node.textContent !== text) node.textContent = text;
  if (tone !== undefined) node.dataset.tone = tone;
}

/**
 * Frees the files of the images in a node that is about to be removed.
 * @param {HTMLElement} node
 */
export function discardImages(node) {
  for (const img of node.querySelectorAll("img")) img.dispatchEvent(new Event("discard"));
}

/** @type {WeakMap<HTMLElement, Map<string, { node: HTMLElement, update: ((item: any) => void) | void }>>} */
const cardsOf = new WeakMap();

/**
 * Keeps the cards that remain, and with them the focus and what was typed.
 * @template T
 * @param {HTMLElement} list @param {T[]} items @param {View<T>} view
 */
export function syncList(list, items, view) {
  const cards = cardsOf.get(list) ?? new Map();
  cardsOf.set(list, cards);
  const focused = document.activeElement;
  const hadFocus = list.contains(focused);
  const wanted = new Set(items.map(view.key));
  for (const [key, { node }] of cards) {
    if (wanted.has(key)) continue;
    discardImages(node);
    node.remove();
    cards.delete(key);
  }
  let next = list.firstElementChild;
  for (const item of items) {
    let card = cards.get(view.key(item));
    if (!card) {
      const template = /** @type {HTMLTemplateElement} */ (byId(view.template));
      const node = /** @type {HTMLElement} */ (part(template.content, "*").cloneNode(true));
      card = { node, update: view.mount(node, item) };
      cards.set(view.key(item), card);
    }
    if (card.node === next) next = card.node.nextElementSibling;
    else list.insertBefore(card.node, next);
    card.update?.(item);
  }
  if (hadFocus && focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true }); // Its card may only have moved.
  // The focus goes to a card and never to its button, lest a repeated key answer the next request.
  if (hadFocus && !list.contains(document.activeElement)) {
    const heir = list.firstElementChild ?? list.closest("section");
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  }
}

/**
 * Runs draw, and holds each button that it has added, moved or renamed. One that has
 * just slid under the pointer must not take a press that was meant for another.
 * @param {() => void} draw
 */
export function redraw(draw) {
  const places = () => {
    const buttons = [...document.querySelectorAll(/** @type {"button"} */ ("button[value]"))];
    return new Map(buttons.map((button) => [button, JSON.stringify([button.textContent, button.getBoundingClientRect()])]));
  };
  const before = places();
  draw();
  for (const [button, place] of places()) {
    if (before.get(button) !== place) hold(button);
  }
}

/** @type {WeakMap<HTMLElement, number>} */
const holds = new WeakMap();

/** @param {HTMLElement} button */
function hold(button) {
  button.setAttribute("aria-disabled", "true");
  clearTimeout(holds.get(button));
  holds.set(button, setTimeout(() => button.setAttribute("aria-disabled", "false"), 500));
}

/**
 * A double click is one press, and a button takes no other until act is done.
 * @param {HTMLElement} button @param {() => unknown} act
 */
export function onPress(button, act) {
  const press = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await act();
    button.ariaBusy = null;
    hold(button);
  };
  button.addEventListener("press", press);
  button.addEventListener("click", ({ detail: clicks }) => clicks > 1 || button.getAttribute("aria-disabled") === "true" || press());
}

/**
 * Makes Enter in a field press a button, even one that is held: the field moved with it, and kept the focus.
 * @param {HTMLElement} input @param {HTMLElement} button
 */
export function onEnter(input, button) {
  input.addEventListener("keydown", ({ key, isComposing, repeat }) => {
    if (key === "Enter" && !isComposing && !repeat) button.dispatchEvent(new Event("press"));
  });
}
