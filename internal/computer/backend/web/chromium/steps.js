/* exported run */

/**
 * Runs one step on a node, in a world that the page's own scripts cannot reach.
 * @this {Node | Window} The node; the window stands for the document's body.
 * @param {string} step
 * @param {boolean} atFocus Take the element that has the focus as the node.
 * @param {...never} args
 * @returns {Promise<{answer?: unknown, gone?: boolean, refusal?: string}>}
 */
async function run(step, atFocus, ...args) {
  class Refusal extends Error {}
  /** @typedef {{x: number, y: number}} Point */

  const node = this instanceof Node ? this : atFocus ? focused() : document.body ?? document.documentElement;
  if (step !== 'viewport' && !node?.isConnected) return {gone: true};
  const element = /** @type {HTMLElement} */ (node instanceof Text ? parentOf(node) : node);
  const root = /** @type {Document | ShadowRoot} */ (element?.getRootNode());
  const input = /** @type {HTMLInputElement} */ (element);
  const select = /** @type {HTMLSelectElement} */ (element);

  /** Follows the focus into open shadow trees and frames of the same origin. */
  function focused() {
    let found = document.activeElement;
    for (;;) {
      const inner = (found?.shadowRoot ?? /** @type {HTMLIFrameElement} */ (found)?.contentDocument)?.activeElement;
      if (!inner) return found;
      found = inner;
    }
  }

  /** @param {Node} child @returns {Element | null} Its parent as the page is drawn. */
  function parentOf(child) {
    const parent = /** @type {Element} */ (child).assignedSlot ?? child.parentNode;
    return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
  }

  /** @param {Element | null} outer @param {Element | null} inner */
  function encloses(outer, inner) {
    while (inner && inner !== outer) inner = parentOf(inner);
    return inner !== null;
  }

  /** @param {Element | null} hit Whether a click that lands on hit is a click on the node. */
  function reaches(hit) {
    if (encloses(element, hit) || hit?.closest('label')?.control === element) return true;
    // Slotted text is hit as its host, and what ignores the pointer as its container.
    return (element.localName === 'slot' || getComputedStyle(element).pointerEvents === 'none') && encloses(hit, element);
  }

  /** @param {Element} cover */
  function coveredBy(cover) {
    const text = /** @type {HTMLElement} */ (cover).innerText?.replace(/\s+/g, ' ').trim().slice(0, 60);
    return new Refusal(`it is covered by <${cover.localName}>${text ? ' ' + JSON.stringify(text) : ''}; close or move that first`);
  }

  /** @returns {Point[]} Where to try the node: the middle of each of its lines, then off centre. */
  function points() {
    const range = document.createRange();
    range.selectNodeContents(/** @type {Node} */ (node));
    const boxes = [...(node === element ? element.getClientRects() : []), ...range.getClientRects()].filter(box => box.width && box.height);
    const spread = [0.5, 0.15, 0.85, 0.3, 0.7, 0.04, 0.96];
    return spread.flatMap(down => spread.map(across => [across, down])).flatMap(([across, down]) => boxes.slice(0, 8).flatMap(box => {
      const left = Math.max(box.left, 0), width = Math.min(box.right, innerWidth) - left;
      const top = Math.max(box.top, 0), height = Math.min(box.bottom, innerHeight) - top;
      return width > 0 && height > 0 ? [{x: left + width * across, y: top + height * down}] : [];
    })).concat(outline());
  }

  /** @returns {Point[]} Points along an SVG shape, which may be hollow or only a line. */
  function outline() {
    const toViewport = element instanceof SVGGeometryElement && element.getScreenCTM();
    if (!toViewport) return [];
    return [0.5, 0.25, 0.75, 0.1, 0.9].map(part => {
      const {x, y} = element.getPointAtLength(part * element.getTotalLength()).matrixTransform(toViewport);
      return {x, y};
    });
  }

  function kind() {
    if (element.localName === 'select') return 'select';
    if (element.localName === 'textarea' || element.isContentEditable) return 'text';
    if (element.localName === 'input') {
      if (['date', 'time', 'datetime-local', 'month', 'week', 'color', 'range'].includes(input.type)) return 'picker';
      if (['checkbox', 'radio'].includes(input.type)) return 'tick';
      if (input.type === 'file') return 'file';
      return ['button', 'submit', 'reset', 'image'].includes(input.type) ? 'other' : 'text';
    }
    if (element.ariaChecked !== null) return 'tick';
    return ['slider', 'spinbutton'].includes(element.role ?? '') && element.ariaValueNow !== null ? 'stepper' : 'other';
  }

  function value() {
    switch (kind()) {
      case 'select': return [...select.selectedOptions].map(option => option.index).join();
      case 'tick': return element.localName === 'input' ? String(input.checked) : element.ariaChecked;
      case 'file': return [...input.files ?? []].map(file => file.name).join('\n');
      case 'stepper': return element.ariaValueNow;
      case 'other': return '';
      default: return element.isContentEditable ? element.innerText.replaceAll('\u00a0', ' ').replace(/\n$/, '') : input.value;
    }
  }

  /** @param {string} wanted One option's label or value; for a multiple select, one a line or between commas. */
  function findOptions(wanted) {
    const options = [...select.options];
    const tidy = (/** @type {string} */ text) => text.replace(/\s+/g, ' ').trim();
    const named = (/** @type {string} */ name) => options.find(option => tidy(option.label) === tidy(name)) ??
      options.find(option => option.value === name) ?? options.find(option => tidy(option.label).toLowerCase() === tidy(name).toLowerCase());
    const names = !select.multiple || named(wanted) ? [wanted] : wanted.split(wanted.includes('\n') ? '\n' : ',').filter(tidy);
    return names.map(name => {
      const option = named(name);
      if (!option) throw new Refusal('the select has no such option; read lists them all');
      if (option.matches(':disabled')) throw new Refusal('that option is disabled');
      return option.index;
    }).sort((a, b) => a - b).join();
  }

  /** @param {string} wanted Tries a value on a copy, since a field drops one that it cannot take. */
  function tryValue(wanted) {
    const copy = /** @type {HTMLInputElement} */ (input.cloneNode());
    copy.value = wanted;
    if (input.type === 'range' && (wanted.trim() === '' || Number(copy.value) !== Number(wanted))) {
      throw new Refusal(`the slider takes a number from ${input.min || 0} to ${input.max || 100}, in steps of ${input.step || 1}`);
    }
    if (input.type === 'color' ? copy.value !== wanted.toLowerCase() : wanted !== '' && copy.value === '') {
      const example = {date: '2027-03-09', time: '14:30', 'datetime-local': '2027-03-09T14:30', month: '2027-03', week: '2027-W10', color: '#00aaff'};
      throw new Refusal(`the field takes a value such as ${example[/** @type {keyof example} */ (input.type)] ?? '12.5'}`);
    }
    return copy.value;
  }

  const steps = {
    viewport: () => ({
      width: innerWidth * devicePixelRatio, height: innerHeight * devicePixelRatio, scale: devicePixelRatio,
      visible: document.visibilityState === 'visible', focused: document.hasFocus(), loaded: document.readyState === 'complete',
      title: document.title, url: document.URL,
    }),

    state: () => ({
      kind: kind(), value: value(), multiple: Boolean(input.multiple), readOnly: Boolean(input.readOnly),
      disabled: element.matches(':disabled') || element.ariaDisabled === 'true',
    }),

    /** @param {ScrollLogicalPosition} block */
    scrollTo: block => element.scrollIntoView({block, inline: 'center', behavior: 'instant'}),

    /**
     * Tells how far the things around the node can be scrolled, from the inside out, once they are at rest.
     * @param {boolean} sideways
     */
    async scrolled(sideways) {
      const measure = () => {
        const found = [];
        for (let box = /** @type {Element | null} */ (element); box; box = parentOf(box)) {
          const most = sideways ? box.scrollWidth - box.clientWidth : box.scrollHeight - box.clientHeight;
          const scrolls = box === document.scrollingElement || /auto|scroll/.test(getComputedStyle(box)[sideways ? 'overflowX' : 'overflowY']);
          if (most > 0 && scrolls) found.push({at: Math.abs(sideways ? box.scrollLeft : box.scrollTop), most});
        }
        return found;
      };
      const deadline = Date.now() + 1000;
      for (let last = '', now; (now = JSON.stringify(measure())) !== last && Date.now() < deadline; last = now) await steps.drawn();
      return measure();
    },

    /** Finds a point of the frame's viewport at which a click reaches the node. */
    aim() {
      const tries = points();
      const found = tries.find(point => reaches(root.elementFromPoint(point.x, point.y)));
      if (found) return found;
      const cover = tries.length ? root.elementFromPoint(tries[0].x, tries[0].y) : null;
      throw cover && !encloses(cover, element) ? coveredBy(cover) : new Refusal('it is hidden, or cannot be scrolled into view');
    },

    /** @param {Point} inner Takes a point of this frame element's page to the page around it. */
    leaveFrame(inner) {
      const box = element.getBoundingClientRect(), style = getComputedStyle(element), scale = box.width / element.offsetWidth;
      const x = box.left + (element.clientLeft + parseFloat(style.paddingLeft) + inner.x) * scale;
      const y = box.top + (element.clientTop + parseFloat(style.paddingTop) + inner.y) * scale;
      const hit = root.elementFromPoint(x, y);
      if (hit === element) return {x, y};
      throw hit ? coveredBy(hit) : new Refusal('its frame cannot be scrolled into view');
    },

    /** Waits until the frame has been drawn, or for as long as that should take. */
    drawn: () => new Promise(done => {
      requestAnimationFrame(() => requestAnimationFrame(() => done(true)));
      setTimeout(() => done(false), 200);
    }),

    /** @param {boolean} replace Selects all the text, so that typing replaces it. Otherwise typing adds to it. */
    focus(replace) {
      const had = root.activeElement === element;
      element.focus();
      if (root.activeElement !== element && !element.contains(root.activeElement)) {
        throw new Refusal('it does not take the keyboard; click it, then type or press keys without an element');
      }
      if (kind() !== 'text' || had && !replace) return;
      if (element.isContentEditable) getSelection()?.selectAllChildren(element);
      else input.select();
      if (!replace) getSelection()?.modify('move', 'forward', 'documentboundary');
    },

    /** @param {string} wanted @returns {string} What state gives once the node holds it. */
    expect: wanted => kind() === 'select' ? findOptions(wanted) : kind() === 'picker' || input.type === 'number' ? tryValue(wanted) : wanted.replace(/\r\n?/g, '\n'),

    /** @param {string} expected Gives a select or a picker the value from expect, with the events of a person's choice. */
    choose(expected) {
      element.blur(); // This closes its list, if a click has opened that.
      element.focus();
      if (kind() === 'select') {
        const chosen = expected.split(',');
        for (const option of select.options) option.selected = chosen.includes(String(option.index));
      } else {
        input.value = expected;
      }
      element.dispatchEvent(new Event('input', {bubbles: true, composed: true}));
      element.dispatchEvent(new Event('change', {bubbles: true}));
    },
  };

  try {
    return {answer: await Reflect.apply(steps[/** @type {keyof steps} */ (step)], null, args)};
  } catch (error) {
    if (error instanceof Refusal) return {refusal: error.message};
    throw error;
  }
}
