/* exported run */

/**
 * Runs one step on a node, in a world that the page's own scripts cannot reach.
 * @this {Node | Window} The node; the window stands for the document's body.
 * @param {string} step
 * @param {boolean | number} which Take as the node the one that has the focus, or one that a step has numbered.
 * @param {...never} args
 * @returns {Promise<{answer?: unknown, gone?: boolean, refusal?: string}>}
 */
async function run(step, which, ...args) {
  class Refusal extends Error {}
  /** @typedef {{x: number, y: number}} Point */

  /** @type {{ids: WeakMap<Node, number>, nodes: Map<number, WeakRef<Node>>}} It lasts as long as the document. */
  const known = /** @type {any} */ (globalThis).known ??= {ids: new WeakMap(), nodes: new Map()};
  const longestText = 1 << 21;
  const proxies = 'textarea.inputarea, .native-edit-context, .ace_text-input, .CodeMirror > div > textarea';
  const codeEditors = '.monaco-editor[data-uri], .ace_editor, .CodeMirror, .cm-content';

  const named = typeof which === 'number' ? known.nodes.get(which)?.deref() : this instanceof Node ? this : which ? focused() : document.body ?? document.documentElement;
  // A code editor takes keys through a hidden field.
  const node = /** @type {Element} */ (named)?.matches?.(proxies) && /** @type {Element} */ (named).closest(codeEditors) || named;
  if (step !== 'viewport' && step !== 'settle' && !node?.isConnected) return {gone: true};
  const element = /** @type {HTMLElement} */ (node instanceof Text ? parentOf(node) : node);
  const root = /** @type {Document | ShadowRoot} */ (element?.getRootNode());
  const input = /** @type {HTMLInputElement} */ (element);
  const select = /** @type {HTMLSelectElement} */ (element);

  const tidy = (/** @type {string} */ text) => text.replace(/\s+/g, ' ').trim();
  const keyTaker = () => /** @type {HTMLElement} */ (element.matches(codeEditors) && element.querySelector(proxies) || element);

  /** @param {Node} found @returns {number} What a later step can name it by. */
  function numberOf(found) {
    if (!known.ids.has(found)) {
      known.ids.set(found, -1 - known.nodes.size);
      known.nodes.set(-1 - known.nodes.size, new WeakRef(found));
    }
    return /** @type {number} */ (known.ids.get(found));
  }

  /** @param {string} question @param {EventTarget} about @returns {string | undefined} The answer of follow.js. */
  function askPage(question, about = window) {
    let answer;
    const listen = (/** @type {Event} */ event) => { answer = /** @type {CustomEvent} */ (event).detail; };
    const view = /** @type {Node} */ (about).ownerDocument?.defaultView ?? window;
    view.addEventListener('deskhand-answer', listen);
    about.dispatchEvent(new CustomEvent('deskhand-question', {detail: question, composed: true}));
    view.removeEventListener('deskhand-answer', listen);
    return typeof answer === 'string' ? answer : undefined;
  }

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
    if (hit && element.role === 'combobox' && comboBox().contains(hit)) return true;
    if (hit?.matches('input[type=file]') && getComputedStyle(hit).opacity === '0') return true; // It is what a styled button is made of.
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
    if (element.matches(codeEditors) || element.isContentEditable) return 'editor';
    // A terminal or a canvas takes keys through a field that nobody sees.
    if (element.localName === 'textarea') return getComputedStyle(element).opacity === '0' && element.offsetWidth < 50 ? 'other' : 'lines';
    if (element.matches('[role=combobox], [aria-haspopup=listbox], input[aria-autocomplete=list], input[aria-autocomplete=both]')) return 'combo';
    if (element.localName === 'input') {
      if (['date', 'time', 'datetime-local', 'month', 'week', 'color', 'range'].includes(input.type)) return 'picker';
      if (['checkbox', 'radio'].includes(input.type)) return 'tick';
      if (input.type === 'file') return 'file';
      return ['button', 'submit', 'reset', 'image'].includes(input.type) ? 'other' : 'text';
    }
    if (element.ariaChecked !== null) return 'tick';
    if (element.closest('[role=gridcell]')) return 'cell';
    return ['slider', 'spinbutton'].includes(element.role ?? '') && element.ariaValueNow !== null ? 'stepper' : 'other';
  }

  function value() {
    switch (kind()) {
      case 'select': return [...select.selectedOptions].map(option => option.index).join();
      case 'tick': return element.localName === 'input' ? String(input.checked) : element.ariaChecked;
      case 'file': return [...input.files ?? []].map(file => file.name).join('\n');
      case 'stepper': return element.ariaValueNow;
      case 'other': return '';
      case 'cell': return tidy(/** @type {HTMLElement} */ (element.closest('[role=gridcell]')).innerText);
      case 'editor': return element.matches(codeEditors) ? code()?.replaceAll('\r\n', '\n') : paragraphs(element).join('\n');
      default: return element.matches('input, textarea') ? input.value : '';
    }
  }

  /** @returns {string | undefined} All of a code editor's text, from its model or else as it would copy it. */
  function code() {
    const text = askPage('text', element), taker = keyTaker();
    if (text !== undefined || step === 'peek' || !element.matches('.monaco-editor')) return text;
    const had = /** @type {HTMLElement | null} */ (focused()), clipboardData = new DataTransfer(), onMac = navigator.platform.startsWith('Mac');
    const press = (/** @type {string} */ letter) => !taker.dispatchEvent(new KeyboardEvent('keydown', {
      key: letter.toLowerCase(), code: 'Key' + letter, keyCode: letter.charCodeAt(0), ctrlKey: !onMac, metaKey: onMac, bubbles: true, cancelable: true,
    }));
    taker.focus({preventScroll: true});
    const selected = press('A');
    taker.dispatchEvent(new ClipboardEvent('copy', {clipboardData, bubbles: true, cancelable: true}));
    if (selected) press('U'); // It undoes the selection, and the scroll.
    had?.focus({preventScroll: true});
    if (!selected) return undefined;
    return clipboardData.getData('vscode-editor-data').includes('"isFromEmptySelection":true') ? '' : clipboardData.getData('text/plain');
  }

  /** @param {Element} editor @returns {string[]} Its lines. A break at the end of a block only keeps that open. */
  function paragraphs(editor) {
    const lines = /** @type {string[]} */ ([]);
    let line = /** @type {string | null} */ (null);
    const end = () => { if (line !== null) lines.push(line); line = null; };
    (function visit(/** @type {Element} */ parent) {
      const keepsSpace = getComputedStyle(parent).whiteSpaceCollapse !== 'collapse';
      for (const child of parent.childNodes) {
        const inner = /** @type {Element} */ (child);
        if (child.nodeType === Node.TEXT_NODE) {
          const text = keepsSpace ? child.textContent ?? '' : child.textContent?.replace(/[ \t]*\n[ \t\n]*| +/g, ' ').replace(line ? /^$/ : /^ /, '') ?? '';
          text.replaceAll('\u00a0', ' ').split('\n').forEach((part, i) => {
            if (i > 0) { line ??= ''; end(); }
            if (part) line = (line ?? '') + part.replace(/[\u200b\ufeff]/g, '');
          });
        } else if (inner.localName === 'br') {
          line ??= '';
          end();
        } else if (inner.checkVisibility?.() && inner.ariaHidden !== 'true' && !inner.matches('[data-slate-placeholder]')) {
          const isBlock = !getComputedStyle(inner).display.startsWith('inline');
          if (isBlock) end();
          visit(inner);
          if (isBlock) end();
        }
      }
    })(editor);
    end();
    return lines;
  }

  /** @param {Element} shown */
  const hasArea = shown => shown.checkVisibility({visibilityProperty: true}) && shown.getBoundingClientRect().width > 2 && shown.getBoundingClientRect().height > 2;

  /** @param {Element} outer @returns {Text[]} The text in it that is drawn. */
  function textsIn(outer) {
    const found = [], walker = document.createTreeWalker(outer, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const text = /** @type {Text} */ (walker.currentNode);
      if (text.data.trim() && text.parentElement?.checkVisibility({visibilityProperty: true})) found.push(text);
    }
    return found;
  }

  /** The box that a select of the page's own shows its choice in. Its field may be only a caret inside that. */
  function comboBox() {
    let box = /** @type {Element} */ (element);
    const isFramed = () => parseFloat(getComputedStyle(box).borderBottomWidth) > 0;
    for (let up = 0; element.localName === 'input' && !isFramed(); up++) {
      const outer = box.parentElement;
      if (!outer || up === 6 || outer.querySelectorAll('input:not([type=hidden]), select, textarea').length > 1) return element;
      box = outer;
    }
    return box;
  }

  /** The open list of such a select. What it names as its list may be a copy for screen readers, inside the real one. */
  function openList() {
    const id = (element.getAttribute('aria-controls') ?? element.getAttribute('aria-owns'))?.split(' ')[0];
    const list = id && root.getElementById(id) || [...root.querySelectorAll('[role=listbox]')].findLast(hasArea);
    return [list, list?.parentElement].find(box => box && hasArea(box) && !box.contains(element));
  }

  /** @param {Element | null} box @param {boolean} sideways */
  const scrolls = (box, sideways) => box !== null && (sideways ? box.scrollWidth - box.clientWidth : box.scrollHeight - box.clientHeight) > 1 &&
    (box === document.scrollingElement || box !== document.body && /auto|scroll/.test(getComputedStyle(box)[sideways ? 'overflowX' : 'overflowY']));

  /** @param {boolean} sideways What scrolls the node's content: a box in it, or else itself or one around it. */
  function scroller(sideways) {
    let box = [element, ...element.querySelectorAll('*')].find(inner => scrolls(inner, sideways) && inner.clientHeight * 3 > element.clientHeight) ?? /** @type {Element | null} */ (element);
    while (box && !scrolls(box, sideways)) box = parentOf(box);
    return box;
  }

  /** @param {string} wanted One option's label or value; for a multiple select, one a line or between commas. */
  function findOptions(wanted) {
    const options = [...select.options];
    const called = (/** @type {string} */ name) => options.find(option => tidy(option.label) === tidy(name)) ??
      options.find(option => option.value === name) ?? options.find(option => tidy(option.label).toLowerCase() === tidy(name).toLowerCase());
    const names = !select.multiple || called(wanted) ? [wanted] : wanted.split(wanted.includes('\n') ? '\n' : ',').filter(tidy);
    return names.map(name => {
      const option = called(name);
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
      url: document.URL.slice(0, 8000), elements: document.getElementsByTagName('*').length, pdf: document.contentType === 'application/pdf',
      status: /** @type {PerformanceNavigationTiming} */ (performance.getEntriesByType('navigation')[0])?.responseStatus ?? 0,
    }),

    state() {
      const held = value();
      return {
        node: numberOf(element), kind: kind(), value: held?.slice(0, longestText), partial: typeof held !== 'string' || held.length > longestText,
        multiple: Boolean(input.multiple), focused: focused() === keyTaker() && element.ownerDocument.hasFocus(), frame: element.matches('iframe, frame'),
        readOnly: Boolean(/** @type {HTMLInputElement} */ (keyTaker()).readOnly) || kind() === 'combo' && element.localName !== 'input' ||
          element.matches('.cm-content:not([contenteditable=true]), .cm-content[aria-readonly=true]'),
        disabled: element.matches(':disabled') || element.ariaDisabled === 'true',
      };
    },

    /** Is state, but never moves the focus. */
    peek: () => steps.state(),

    /** @param {string} question */
    tell: question => askPage(question),

    /**
     * Waits until what an input has set going is over, and gives the last state that follow.js told.
     * @param {number} limit In milliseconds.
     * @param {string} how "briefly" or "fully".
     */
    async settle(limit, how) {
      const deadline = performance.now() + limit;
      let state = askPage('state ' + how) ?? 'idle';
      for (let first = state !== 'idle'; first || state === 'busy' && performance.now() < deadline; first = false) {
        await new Promise(done => {
          requestAnimationFrame(() => setTimeout(done));
          setTimeout(done, document.hidden || window !== top ? 100 : 1000); // What is out of view is never drawn.
        });
        state = askPage('state ' + how) ?? 'idle';
      }
      return state;
    },

    /**
     * Gives all that names the node, and all that its row holds, as names.witness does.
     * @param {number} levels How far up its row is.
     */
    witness(levels) {
      const of = (/** @type {Element} */ subject) => [subject, .../** @type {HTMLInputElement} */ (subject).labels ?? []].map(part =>
        ['aria-label', 'title', 'alt', 'placeholder'].map(name => part.getAttribute(name) ?? '').join('') +
        (part.matches('input[type=submit], input[type=button]') ? input.value : '') +
        (part.matches('select, textarea') ? '' : textsIn(part).map(text => text.data).join(''))).join('').replace(/\s/g, '').slice(0, 4000);
      let row = /** @type {Node | null} */ (node);
      while (levels-- > 0) row = row?.parentNode ?? null;
      return [node instanceof Element ? of(node) : '', row instanceof Element ? of(row) : ''];
    },

    /** The cell that the node is in, whose text a grid may replace. */
    cell: () => numberOf(element.closest('[role=gridcell]') ?? element),

    /**
     * Scrolls the node's content, if given a place, waits for the page, and tells where it is.
     * @param {Point} [to]
     * @param {string} how As for settle.
     */
    async sweep(to, how = '') {
      const down = scroller(false), across = scroller(true), isPage = down === document.scrollingElement;
      if (to) {
        askPage('begin');
        down?.scrollTo({top: to.y, behavior: 'instant'});
        across?.scrollTo({left: to.x, behavior: 'instant'});
        await steps.settle(2000, how);
      }
      const y = down?.scrollTop ?? 0, origin = (isPage ? 0 : down?.getBoundingClientRect().top ?? 0) - y, own = element.getBoundingClientRect();
      const holdsIt = down && !element.contains(down), most = (down?.scrollHeight ?? 0) - (down?.clientHeight ?? 0);
      return {
        x: across?.scrollLeft ?? 0, y, origin, width: across?.clientWidth ?? 0, height: down?.clientHeight ?? 0, lastX: (across?.scrollWidth ?? 0) - (across?.clientWidth ?? 0),
        firstY: holdsIt ? Math.max(0, own.top - origin) : 0, lastY: holdsIt ? Math.min(most, own.top + element.scrollHeight - origin - down.clientHeight) : most,
      };
    },

    /** The largest box that scrolls, which may add to its content when it gets to its end. */
    feed() {
      const middle = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
      for (let box = middle; box; box = parentOf(box)) if (scrolls(box, false) && box.clientHeight > innerHeight / 3) return numberOf(box);
      return scrolls(document.scrollingElement, false) ? numberOf(/** @type {Element} */ (document.scrollingElement)) : 0;
    },

    /** Describes a select of the page's own. @param {string} wanted The option to look for. */
    combo(wanted) {
      const list = openList(), box = comboBox(), says = (/** @type {Element} */ option) => tidy(/** @type {HTMLElement} */ (option).innerText ?? '');
      const options = [...new Set((list ? textsIn(list) : []).map(text => /** @type {Element} */ (text.parentElement)).filter(hasArea)
        .flatMap(part => [part.closest('[role=option], li') ?? part.parentElement ?? part, part]))];
      const option = options.find(one => says(one) === tidy(wanted)) ?? options.find(one => says(one).toLowerCase() === tidy(wanted).toLowerCase());
      const shown = textsIn(box).filter(text => hasArea(/** @type {Element} */ (text.parentElement)) && !list?.contains(text) &&
        !text.parentElement?.closest('label, legend, [aria-hidden=true], [class*=placeholder i]')).map(text => tidy(text.data));
      return {
        box: numberOf(box), open: Boolean(list), option: option ? numberOf(option) : 0,
        disabled: Boolean(option?.closest('[aria-disabled=true], [class*=option-disabled]')),
        shown: [...shown, value()].filter(text => /[\p{L}\p{N}]/u.test(text ?? '')).slice(0, 100),
      };
    },

    /** Scrolls the open list on, or to its start, and tells whether it moved. @param {boolean} restart */
    pageList(restart) {
      const list = openList(), box = list && [list, ...list.querySelectorAll('*'), list.parentElement].find(one => one && one.clientHeight > 20 &&
        one.scrollHeight > one.clientHeight + 1 && getComputedStyle(one).overflowY !== 'visible');
      if (!box) return false;
      const before = box.scrollTop;
      askPage('begin');
      box.scrollTo({top: restart ? 0 : before + box.clientHeight * 0.8, behavior: 'instant'});
      return box.scrollTop !== before;
    },

    /**
     * Offers an editor text as a paste, which it takes as it is.
     * @param {string} text
     * @returns {string} Nothing if it has. Otherwise the text to insert, whose spaces it will not collapse.
     */
    paste(text) {
      const clipboardData = new DataTransfer();
      clipboardData.setData('text/plain', text);
      askPage('begin');
      if (!keyTaker().dispatchEvent(new ClipboardEvent('paste', {clipboardData, bubbles: true, cancelable: true, composed: true}))) return '';
      return element.isContentEditable && getComputedStyle(element).whiteSpaceCollapse === 'collapse' ? text.replace(/ (?= )/g, '\u00a0') : text;
    },

    /** Whether the page would take a file that was dropped on the node. */
    takesDrop() {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([], 'file'));
      const taken = ['dragenter', 'dragover', 'dragleave'].map(type =>
        !element.dispatchEvent(new DragEvent(type, {dataTransfer, bubbles: true, cancelable: true, composed: true})));
      return taken[1];
    },

    /** Leaves a field, at which a page takes its value or puts it right. */
    leave() {
      askPage('begin');
      keyTaker().blur();
    },

    /** Whether the page has put the focus nowhere else since. */
    isLeft: () => element.ownerDocument.activeElement === element.ownerDocument.body,

    /** Has a field offer its suggestions again. */
    suggest() { element.dispatchEvent(new InputEvent('input', {bubbles: true, composed: true})); },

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

    /** Finds a point of the frame's viewport at which a click reaches the node, and tells whether the pointer has moved since the last time. */
    aim() {
      const heard = askPage('heard') !== 'no' || element.matches('iframe, frame, embed, object');
      const tries = points();
      const found = tries.find(point => reaches(root.elementFromPoint(point.x, point.y)));
      if (found) return {...found, heard};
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

    /**
     * @param {boolean} replace Selects all of a field's text, so that typing replaces it. Otherwise typing adds to it.
     * @returns {boolean} Whether it had the focus already.
     */
    focus(replace) {
      const taker = keyTaker(), had = root.activeElement === taker;
      taker.focus();
      if (root.activeElement !== taker && !element.contains(root.activeElement)) {
        throw new Refusal('it does not take the keyboard; click it, then type or press keys without an element');
      }
      if (!['text', 'lines', 'combo'].includes(kind()) || had && !replace) return had;
      input.select?.();
      if (!replace) element.ownerDocument.getSelection()?.modify('move', 'forward', 'documentboundary');
      return had;
    },

    pictureAddress: () => element instanceof HTMLImageElement ? element.currentSrc : '',

    /** @returns {boolean} Whether its image or background is drawn all over its box. */
    pictureFills() {
      const {objectFit, backgroundImage, backgroundRepeat, backgroundSize} = getComputedStyle(element);
      if (element instanceof HTMLImageElement) return objectFit === 'fill' || objectFit === 'cover';
      return backgroundRepeat === 'repeat' || ['cover', '100% 100%'].includes(backgroundSize) || backgroundSize === 'auto' && !backgroundImage.includes('url(');
    },

    /** @param {string} file A picture in base64. The page's own copy may be another site's, whose pixels cannot be read. */
    async palette(file) {
      const side = 64, least = [255, 255, 255, 255], most = [0, 0, 0, 0];
      const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(file), byte => byte.charCodeAt(0))]), {resizeWidth: side, resizeHeight: side, resizeQuality: 'high'});
      const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(side, side).getContext('2d', {willReadFrequently: true}));
      canvas.drawImage(bitmap, 0, 0);
      canvas.getImageData(0, 0, side, side).data.forEach((value, i, all) => {
        if (i % 4 < 3 && all[i | 3] === 0) return;
        least[i % 4] = Math.min(least[i % 4], value);
        most[i % 4] = Math.max(most[i % 4], value);
      });
      return {least, most};
    },

    /** @param {string} wanted @returns {string} What state gives once the node holds it. */
    expect: wanted => kind() === 'select' ? findOptions(wanted) : kind() === 'picker' || input.type === 'number' ? tryValue(wanted) : wanted.replace(/\r\n?/g, '\n'),

    /** @param {string} expected Gives a select or a picker the value from expect, with the events of a person's choice. */
    choose(expected) {
      askPage('begin');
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
