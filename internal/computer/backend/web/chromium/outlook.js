/* exported outlook */

/**
 * Tells where a press on a node would lead: to a link's address, or to the submission of a form.
 * @this {Node | Window} The node, unless which numbers it.
 * @param {number} which
 * @param {boolean} byEnter Enter in a field submits its form too.
 * @returns {{answer?: {address?: string, download?: string, form?: object}, gone?: boolean}}
 */
function outlook(which, byEnter) {
  const node = this instanceof Node ? this : /** @type {any} */ (globalThis).known?.nodes.get(which)?.deref();
  const element = node instanceof Element ? node : node?.parentElement;
  if (!element?.isConnected) return {gone: true};

  const link = element.closest('a[href], area[href]');
  if (link && typeof link.href === 'string') {
    if (link.getAttribute('href') === '#' || link.protocol === 'javascript:') return {answer: {}};
    const download = link.hasAttribute('download') ? link.download || link.pathname.split('/').pop() : '';
    return {answer: {address: link.href.slice(0, 4000), download}};
  }

  const control = element.closest('button, input'), form = control?.form;
  if (!form) return {answer: {}};
  // A field's name hides the form's member of that name.
  const member = (/** @type {string} */ name) => Reflect.get(HTMLFormElement.prototype, name, form);
  /** @type {HTMLInputElement[]} */
  const controls = [...member('elements')];
  const isInField = byEnter && control.matches('input:not([type=submit], [type=button], [type=reset], [type=image], [type=file])');
  const submitter = isInField ? controls.find(other => other.type === 'submit') : control;
  if (!isInField && control.type !== 'submit' || (submitter?.formMethod || member('method')) !== 'post') return {answer: {}};

  const entries = [...new FormData(form, submitter)];
  return {answer: {form: {
    url: (submitter?.hasAttribute('formaction') ? submitter.formAction : member('action')).split('#')[0],
    fields: entries.map(([name, value]) => value instanceof File ? {name, file: value.name} : {name, value}),
    passwords: controls.filter(other => other.type === 'password' && other.value).map(other => other.value),
  }}};
}
