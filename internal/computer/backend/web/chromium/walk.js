/* exported walk */

/**
 * Stands in for the protocol's snapshot, which has no bound, on a page that is too large for it.
 * @param {string[]} styleNames
 * @param {boolean} onlyNear Leaves out what is more than two screens away.
 */
function walk(styleNames, onlyNear) {
  const mostNodes = 20000, longestAttribute = 2000, longestText = 1 << 18;
  /** @type {{ids: WeakMap<Node, number>, nodes: Map<number, WeakRef<Node>>}} Shared with steps.js. */
  const known = /** @type {any} */ (globalThis).known ??= {ids: new WeakMap(), nodes: new Map()};
  /** @type {object[]} */
  const nodes = [];
  /** @type {Map<string, number>} */
  const looks = new Map();
  const range = document.createRange();
  let room = 1 << 21, partial = false;

  /** @param {string} text @param {number} most */
  function take(text, most) {
    const kept = text.slice(0, Math.max(0, Math.min(most, room)));
    room -= kept.length;
    return kept;
  }

  /** @param {Element} element */
  function lookOf(element) {
    const style = getComputedStyle(element);
    const look = styleNames.map(name => style.getPropertyValue(name).slice(0, 100)).join('\n');
    if (!looks.has(look)) looks.set(look, looks.size);
    return looks.get(look);
  }

  /** @param {Node} node @param {number} parent @param {number | undefined} look That of its parent. */
  function visit(node, parent, look) {
    if (!(node instanceof Element || node instanceof Text) || ['head', 'script', 'style'].includes(node.nodeName.toLowerCase())) return;
    if (node instanceof Text) range.selectNodeContents(node);
    const drawn = node instanceof Text ? range : node, box = drawn.getBoundingClientRect();
    if (onlyNear && (box.bottom < -2 * innerHeight || box.top > 3 * innerHeight) || nodes.length >= mostNodes || room <= 0) {
      partial = true;
      return;
    }
    if (!known.ids.has(node)) {
      known.ids.set(node, -1 - known.nodes.size);
      known.nodes.set(-1 - known.nodes.size, new WeakRef(node));
    }
    const field = /** @type {HTMLInputElement & HTMLOptionElement} */ (node);
    const whole = node instanceof Text ? node.data : node.matches('input, textarea') ? field.value : '', text = take(whole, longestText);
    const isDrawn = drawn.getClientRects().length > 0;
    if (node instanceof Element) look = lookOf(node);
    partial ||= isDrawn && text.length < whole.length;
    const index = nodes.push({
      parent, id: known.ids.get(node), tag: node.nodeName.toLowerCase().slice(0, 60), text, checked: Boolean(field.checked || field.selected),
      attributes: node instanceof Text ? [] : [...node.attributes].slice(0, 40).flatMap(({name, value}) => [take(name, 60), take(value, longestAttribute)]),
      look: isDrawn ? look : -1, box: [box.left + scrollX, box.top + scrollY, box.right + scrollX, box.bottom + scrollY].map(side => side * devicePixelRatio),
    }) - 1;
    const slotted = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    for (const child of slotted.length ? slotted : (field.shadowRoot ?? node).childNodes) visit(child, index, look);
  }

  visit(document.documentElement, -1, -1);
  return {answer: {nodes, partial, looks: [...looks.keys()], scrollX: scrollX * devicePixelRatio, scrollY: scrollY * devicePixelRatio}};
}
