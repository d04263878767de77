/* exported follow */

/**
 * Runs in the page's own world before its scripts, for what no other world can see:
 * the work that an input sets going, the model behind a code editor, and calls that
 * would open a prompt of the browser's. The page could deceive it, but only about itself.
 */
function follow() {
  /** @typedef {{until: number, kind: 'brief' | 'timer' | 'long' | 'request'}} Job */
  const page = /** @type {Window & Record<string, any>} */ (/** @type {unknown} */ (window));
  const now = performance.now.bind(performance), later = queueMicrotask.bind(window), dispatch = dispatchEvent.bind(window);
  const Signal = CustomEvent;
  const tell = page.deskhandTell ?? (() => {});
  delete page.deskhandTell;

  // All times are in milliseconds.
  const requestLimit = 5000, loadRequestLimit = 2000, answerLimit = 300, longTimer = 1000, longestTimer = 2000, restless = 1000;
  const inputs = ['pointermove', 'pointerdown', 'pointerup', 'click', 'wheel', 'keydown', 'keyup', 'beforeinput', 'drop'];

  /** @type {Set<Job>} What the last input, or the load, has set going. */
  const jobs = new Set();
  /** @type {Map<string, number>} How often each timer has fired since. */
  const fired = new Map();
  let since = 0, answered = 0, following = true, byInput = false, changed = true, moved = false, unrelated = 0;
  /** How many more frames the page needs to show what it has done. */
  let stirred = 0;

  const changes = new MutationObserver(() => {
    if (unrelated) return;
    changed = true;
    changes.disconnect();
  });

  function begin() {
    since = answered = now();
    following = byInput = true;
    changed = false;
    fired.clear();
    changes.observe(document, {subtree: true, childList: true, characterData: true, attributeFilter: ['hidden', 'open', 'style']});
  }

  /** @type {WeakSet<EventTarget>} The requests and sockets whose events answer the input. */
  const answering = new WeakSet();

  /** Whether the code that runs now does so because of the input. */
  function isCaused() {
    const source = window.event?.target;
    const isForeign = (source instanceof XMLHttpRequest || source instanceof WebSocket || source instanceof EventSource) && !answering.has(source);
    return following && !unrelated && !isForeign && now() - since < 2 * requestLimit;
  }

  /** @param {Job['kind']} kind @param {number} lasts @returns {Job | undefined} */
  function start(kind, lasts) {
    if (!isCaused()) return undefined;
    const job = {kind, until: now() + lasts};
    jobs.add(job);
    return job;
  }

  /**
   * Ends a job. If there was none, what runs next is unrelated, with the promises that it resolves.
   * @template T @param {Job | undefined} job @param {() => T} next
   */
  function finish(job, next) {
    if (job && jobs.delete(job)) {
      stirred ||= 1;
      if (job.kind === 'request') answered = now();
      return next();
    }
    let hops = 24;
    const hop = () => { if (hops--) later(hop); else unrelated--; };
    unrelated++;
    later(hop);
    return next();
  }

  /** @param {any} owner @param {string} name @param {(call: (...args: any[]) => any, args: any[], self: any) => any} around */
  function wrap(owner, name, around) {
    if (!owner?.[name]) return;
    owner[name] = new Proxy(owner[name], {apply: (native, self, args) => around((...given) => Reflect.apply(native, self, given), args, self)});
  }

  /** A clock or an animation goes on for good, so a timer that repeats is followed only for a moment. */
  const mayRepeat = (/** @type {number} */ delay) => byInput && now() + delay - answered < restless;

  /** @param {string} set @param {string[]} clears @param {Map<number, Job | undefined>} pending */
  function followTimers(set, clears, pending) {
    wrap(window, set, (call, [callback, ...rest]) => {
      if (typeof callback !== 'function') return call(callback, ...rest);
      const delay = Number(rest[0]) || 0, repeats = set === 'setInterval';
      const sign = following ? delay + Function.prototype.toString.call(callback).slice(0, 80) : '';
      const next = () => delay > longestTimer || (repeats || (fired.get(sign) ?? 0) > 1) && !mayRepeat(delay) ? undefined :
        start(delay >= longTimer ? 'long' : delay > 50 || repeats ? 'timer' : 'brief', delay + requestLimit);
      const id = call(/** @this {unknown} @param {unknown[]} args */ function (...args) {
        const job = pending.get(id);
        pending.delete(id);
        if (job) fired.set(sign, (fired.get(sign) ?? 0) + 1);
        return finish(job, () => {
          if (repeats) pending.set(id, next());
          return Reflect.apply(callback, this, args);
        });
      }, ...rest);
      pending.set(id, next());
      return id;
    });
    for (const clear of clears) {
      wrap(window, clear, (call, [id]) => {
        jobs.delete(/** @type {Job} */ (pending.get(id)));
        pending.delete(id);
        return call(id);
      });
    }
  }

  /** @type {Map<string, number>} When each long poll last ended. */
  const polls = new Map();

  /** @param {unknown} address @returns {[Job | undefined, () => void]} A request's job, and what to call at its end. */
  function request(address) {
    const path = String(address instanceof Request ? address.url : address).replace(/[?#].*|\d+/g, ''), began = now();
    const isPoll = began - (polls.get(path) ?? -Infinity) < restless && !inputs.includes(window.event?.type ?? '');
    const soundsLikePoll = /\b(long-?)?poll(ing)?\b|socket\.io|sockjs|cometd|signalr/i.test(path);
    const job = isPoll ? undefined : soundsLikePoll ? start('timer', answerLimit) : start('request', byInput ? requestLimit : loadRequestLimit);
    return [job, () => {
      if (polls.size > 100) polls.clear();
      if (isPoll || now() - began > restless && !(job && jobs.has(job))) polls.set(path, now());
    }];
  }

  /** @param {Job | undefined} job @param {Promise<unknown>} promise @param {() => void} [ended] */
  const followPromise = (job, promise, ended) => promise.finally(() => { ended?.(); finish(job, () => {}); });

  function followRequests() {
    wrap(window, 'fetch', (call, args) => {
      const [job, ended] = request(args[0]);
      return followPromise(job, call(...args), ended);
    });
    for (const body of ['json', 'text', 'blob', 'arrayBuffer']) {
      wrap(Response.prototype, body, call => followPromise(start('request', loadRequestLimit), call()));
    }
    wrap(window.ReadableStreamDefaultReader?.prototype, 'read', call => followPromise(start('timer', answerLimit), call()));

    const addresses = new WeakMap();
    wrap(XMLHttpRequest.prototype, 'open', (call, args, xhr) => { addresses.set(xhr, args[1]); return call(...args); });
    wrap(XMLHttpRequest.prototype, 'send', (call, args, xhr) => {
      const [job, ended] = request(addresses.get(xhr));
      if (job) answering.add(xhr);
      xhr.addEventListener('readystatechange', () => { if (xhr.readyState === XMLHttpRequest.DONE) ended(); }, true);
      xhr.addEventListener('loadend', () => finish(job, () => answering.delete(xhr)), {once: true});
      return call(...args);
    });

    for (const [owner, send] of /** @type {const} */ ([[WebSocket, 'send'], [Worker, 'postMessage']])) {
      wrap(owner.prototype, send, (call, args, peer) => {
        const job = mayRepeat(0) ? start('timer', answerLimit) : undefined;
        if (job) {
          answering.add(peer);
          peer.addEventListener('message', () => finish(job, () => answering.delete(peer)), {once: true});
        }
        return call(...args);
      });
    }
    // Schedulers such as React's put work off by a message to themselves.
    wrap(MessagePort.prototype, 'postMessage', (call, args) => { if (isCaused() && now() - answered < restless) stirred ||= 1; return call(...args); });
  }

  /** @param {Animation} animation Whether it is a new one that brings text in, moves it or takes it away. */
  function movesText({effect, playState, startTime}) {
    return playState === 'running' && Number(startTime ?? since) >= since - 100 && effect instanceof KeyframeEffect && !effect.pseudoElement &&
      Number(effect.getComputedTiming().endTime) <= restless && Boolean(effect.target?.textContent?.trim()) &&
      effect.getKeyframes().some(frame => Object.keys(frame).some(name => /^(opacity|transform|translate|scale|visibility|left|top|right|bottom)$|[hH]eight|^(max)?[wW]idth|^(margin|grid)/.test(name)));
  }

  const saysItIsBusy = () => document.querySelector('[aria-busy=true]') !== null ||
    /^\W*(loading|please wait|\w+ing\b.{0,30}(…|\.{3})$)/im.test(document.body?.innerText ?? '');

  /** @param {boolean} briefly Leaves out timers and animations. */
  function state(briefly) {
    if (!following) return 'idle';
    const live = [...jobs].filter(job => job.until > now()), has = (/** @type {Job['kind']} */ kind) => live.some(job => job.kind === kind);
    // A long timer more often takes a message away than brings the answer.
    const isBusy = stirred > 0 || has('request') || has('brief') || !briefly &&
      (has('timer') || has('long') && (!changed || saysItIsBusy()) || now() - answered < 2 * restless && document.getAnimations().some(movesText));
    stirred = Math.max(stirred - 1, 0);
    return isBusy ? 'busy' : byInput && [...jobs].some(job => job.kind === 'request') ? 'overdue' : 'quiet';
  }

  /** @param {any} root @returns {string | undefined} All the text of a code editor, which draws only some lines. */
  function textOfEditor(root) {
    const view = root.cmTile?.root?.view ?? root.cmView?.rootView?.view ?? root.cmView?.view;
    const model = page.monaco?.editor?.getModels().find((/** @type {any} */ one) => String(one.uri) === root.dataset.uri);
    return view?.state.doc.toString() ?? (model ?? root.CodeMirror ?? root.env?.editor)?.getValue();
  }

  /** @type {Map<string, (() => void)[]>} The calls that wait for a permission. */
  const waiting = new Map();

  /** @param {string} name Resolves once the engine has given or refused a permission. */
  async function decided(name) {
    const status = await navigator.permissions.query({name: /** @type {PermissionName} */ (name)}).catch(() => null);
    if (status?.state !== 'prompt' || window !== top || !isSecureContext) return;
    await new Promise(resume => {
      waiting.set(name, [...waiting.get(name) ?? [], () => resume(null)]);
      tell('permission ' + name);
    });
  }

  function replacePrompts() {
    wrap(window.Notification, 'requestPermission', (call, args) => decided('notifications').then(() => call(...args)));
    wrap(window.Geolocation?.prototype, 'getCurrentPosition', (call, args) => { decided('geolocation').then(() => call(...args)); });
    wrap(window.Geolocation?.prototype, 'watchPosition', (call, args) => { decided('geolocation'); return call(...args); });
    wrap(window.MediaDevices?.prototype, 'getUserMedia', (call, [wanted]) =>
      Promise.all([wanted?.video && decided('camera'), wanted?.audio && decided('microphone')]).then(() => call(wanted)));
    // An editor may look for more on the clipboard when the engine pastes, which has nothing to do with that.
    let pasted = -Infinity;
    addEventListener('paste', event => { if (!event.isTrusted) pasted = now(); }, true);
    for (const read of ['read', 'readText']) {
      wrap(window.Clipboard?.prototype, read, (call, args) => pasted >= since ?
        Promise.reject(new DOMException('Read permission denied.', 'NotAllowedError')) : decided('clipboard-read').then(() => call(...args)));
    }
    wrap(window, 'print', () => tell('print'));
    for (const dialog of ['alert', 'confirm', 'prompt']) wrap(window, dialog, (call, args) => { try { return call(...args); } finally { begin(); } });
    page.navigation?.addEventListener('navigate', (/** @type {any} */ event) => {
      if (event.downloadRequest !== null) start('brief', answerLimit);
      if (/^(https?|file|about|blob|data|javascript|chrome[\w-]*):/.test(event.destination.url)) return;
      event.preventDefault();
      tell('program ' + event.destination.url);
    });
  }

  /** The browser stops a form with a bubble on its first faulty field, which is no part of the page. */
  function followValidation() {
    let onlyChecking = false;
    for (const kind of [HTMLFormElement, HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement]) {
      wrap(kind.prototype, 'checkValidity', call => {
        onlyChecking = true;
        try { return call(); } finally { onlyChecking = false; }
      });
    }
    addEventListener('invalid', event => {
      const field = /** @type {HTMLInputElement} */ (event.target);
      if (!event.isTrusted || onlyChecking) return;
      const name = (field.ariaLabel ?? field.labels?.[0]?.innerText ?? (field.placeholder || field.name)).trim().slice(0, 60);
      const why = field.validationMessage.replace(/['"‘“][^'"’”]*['"’”]/g, quoted => quoted.length > 3 ? '…' : quoted); // It quotes what was typed.
      setTimeout(() => { if (!event.defaultPrevented) tell(`invalid ${name}: ${why}`); });
    }, true);
  }

  /** @type {Record<string, (subject: string, target: EventTarget) => string | undefined | void>} What steps.js may ask. */
  const questions = {
    begin, state: subject => state(subject === 'briefly'), text: (_, target) => textOfEditor(target),
    heard() {
      const answer = moved ? 'yes' : 'no';
      moved = false;
      return answer;
    },
    end() {
      following = false;
      jobs.clear();
      changes.disconnect();
    },
    decided(name) {
      begin();
      waiting.get(name)?.forEach(resume => resume());
      waiting.delete(name);
    },
  };

  addEventListener('deskhand-question', event => {
    const [question, subject] = String(/** @type {CustomEvent} */ (event).detail).split(' ');
    dispatch(new Signal('deskhand-answer', {detail: questions[question](subject, event.composedPath()[0])}));
  }, true);
  for (const type of inputs) addEventListener(type, event => { if (event.isTrusted) begin(); }, {capture: true, passive: true});
  addEventListener('pointermove', () => { moved = true; }, {capture: true, passive: true});
  // What comes into view is observed only after the frame that shows it.
  addEventListener('scroll', () => { if (isCaused()) stirred ||= 1; }, {capture: true, passive: true});
  for (const type of ['DOMContentLoaded', 'load']) addEventListener(type, () => { since = answered = now(); });

  const timers = new Map();
  followTimers('setTimeout', ['clearTimeout', 'clearInterval'], timers);
  followTimers('setInterval', [], timers);
  followTimers('requestAnimationFrame', ['cancelAnimationFrame'], new Map());
  followRequests();
  replacePrompts();
  followValidation();
}
