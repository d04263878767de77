/* exported password */

/**
 * Reads what a password field hides, so that it can be masked.
 * @this {Node | Window} The field, unless which numbers it.
 * @param {number} which
 * @returns {{answer: string}}
 */
function password(which) {
  const field = which < 0 ? /** @type {any} */ (globalThis).known?.nodes.get(which)?.deref() : this;
  return {answer: field instanceof HTMLInputElement ? field.value : ''};
}
