// Keeps the open session and tab in the address, so that a reload, Back and a bookmark work.

/** A token may hold a plus, which here is no space. */
export const addressed = (/** @type {string} */ name) => new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get(name) ?? undefined;

/** @param {Record<string, string | undefined>} changes */
function changed(changes) {
  const fields = Object.entries({ tab: addressed("tab"), session: addressed("session"), ...changes });
  const fragment = fields.flatMap(([name, value]) => (value ? `${name}=${encodeURIComponent(value)}` : [])).join("&");
  return location.pathname + (fragment && `#${fragment}`);
}

/**
 * Goes to another view, and draws it before it returns.
 * @param {{ tab?: string, session?: string }} changes
 */
export function go(changes) {
  if (changed(changes) !== changed({})) history.pushState(null, "", changed(changes));
  dispatchEvent(new Event("popstate"));
}

/** Takes a link's token out of the address, since an agent may see this screen. */
export function takeToken() {
  const token = addressed("token");
  if (token !== undefined) history.replaceState(null, "", changed({}));
  return token?.trim();
}
