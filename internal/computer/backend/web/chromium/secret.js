/* exported enterSecret */

/**
 * Checks where a field is, and gives it a text. Nothing can navigate between the
 * two, and the text goes to the element itself, wherever the focus has gone.
 * @this {Node | Window} The field, unless which numbers it.
 * @param {number} which
 * @param {string} site
 * @param {boolean} anyField
 * @param {string} text Without one, the field is only checked.
 * @returns {{answer?: {elsewhere?: string, shows?: boolean, kept?: boolean}, gone?: boolean, refusal?: string}}
 */
function enterSecret(which, site, anyField, text) {
  const field = which < 0 ? /** @type {any} */ (globalThis).known?.nodes.get(which)?.deref() : this;
  const objection = () => {
    if (!field?.isConnected || field.ownerDocument !== document) return {gone: true};
    if (origin !== site) return {answer: {elsewhere: origin}};
    if (!(field instanceof HTMLInputElement) || !['password', 'text', 'email', 'tel', 'number'].includes(field.type)) {
      return {refusal: 'a secret goes only into a field of one line'};
    }
    if (field.type !== 'password' && !anyField) return {answer: {shows: true}};
    if (field.matches(':disabled')) return {refusal: 'it is disabled'};
    return undefined;
  };
  if (objection() || !text) return objection() ?? {answer: {}};

  field.focus(); // The page's handlers run here, and may change the field.
  if (objection()) return objection() ?? {};
  if (field.readOnly) return {refusal: 'it is read-only'};
  field.style.setProperty('-webkit-text-security', 'disc', 'important'); // It outlasts "show password".
  field.value = text;
  field.dispatchEvent(new InputEvent('input', {bubbles: true, composed: true, inputType: 'insertReplacementText'}));
  field.dispatchEvent(new KeyboardEvent('keyup', {bubbles: true, composed: true})); // Some forms enable their button only then.
  field.dispatchEvent(new Event('change', {bubbles: true}));
  return {answer: {kept: field.value === text}};
}
