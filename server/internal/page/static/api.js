// Speaks to the server. Every address is relative, so the page works under a path prefix.

/**
 * The shapes that the server sends, as far as the page reads them. See openapi.yaml.
 * @typedef {{ width: number, height: number, version: string }} Picture
 * @typedef {{ role: string, label: string, value?: string, bounds?: number[] }} Target
 * @typedef {{ action: string, app?: string, site?: string, window_title?: string, detail?: string, element?: Target,
 *   coordinate?: number[], to_element?: Target, to_coordinate?: number[] }} Aim
 * @typedef {Aim & { id: string, session: string, key: string, expires: string, client?: string, owner?: string,
 *   agent?: string, summary: string, text?: string, revealable?: boolean, foreground?: boolean, screenshot?: Picture,
 *   address?: string, download?: string, after?: string, requests?: PageRequest[],
 *   offers?: { scope: string, key: string, text: string }[] }} Approval
 * @typedef {{ method: string, url: string, fields?: { name?: string, value: string }[], omitted?: string }} PageRequest
 * @typedef {Aim & { outcome: string, code?: string, reason?: string, summary?: string, picture?: Picture }} Step
 * @typedef {{ kind: string, time: string, action?: string, outcome?: string, code?: string, answer?: string,
 *   state?: string, reason?: string, generation?: number, paused?: boolean, duration_ns?: number,
 *   work?: { tool: { title: string, status: string } }, steps?: Step[], number: number, repeats?: number,
 *   until?: string, missed?: number, call_id?: string }} Entry
 * @typedef {{ call_id: string, actions: string[], done?: Step[], times: string[] }} Batch
 * @typedef {{ id: string, state: string, paused: boolean, queued: number, version: number, client?: string,
 *   owner?: string, chat?: boolean, controlled?: boolean, reason?: string, driver_version?: string,
 *   driver_pid?: number, app?: string, window_title?: string, desktop?: { width: number, height: number },
 *   person?: { reason: string, created: string, secret?: SecretRequest }, last?: Entry, picture?: Picture, node?: string,
 *   barred?: boolean, stopped?: boolean, calls_per_minute?: number, lost?: boolean, batch?: Batch }} Session
 * @typedef {{ id: string, client?: string, owner?: string, began: string, active: string, calls: number,
 *   places?: string[], stopped?: boolean }} Summary
 * @typedef {{ name: string, field?: string, site?: string, app?: string, any_field?: boolean }} SecretRequest
 * @typedef {{ kind: string, name?: string, reason?: string, created?: string }} Bar
 * @typedef {{ name: string, owner?: string }} Token
 * @typedef {{ key: string, text: string, app?: string, session?: string, owner?: string }} Grant
 * @typedef {{ id: string, name: string, address: string, state: string, reason?: string,
 *   labels?: Record<string, string>, capacity: number, sessions: string[] }} FleetNode
 * @typedef {{ now: string, approvals: Approval[], sessions: Session[], grants: Grant[], grants_error?: string,
 *   bars: Bar[], tokens: Token[], nodes?: FleetNode[] }} Overview
 */

// The token is kept for this tab alone. A cookie would go to every port of the host.
export const tokenKey = "deskhand-admin-token";

/** An error that the server, or a proxy before it, answered with. */
export class Refusal extends Error {
  /** @param {string} message @param {string} code */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/** A request that may have reached the server, and whose answer did not come back. */
class Silence extends Error {}

/** @param {string} path @param {{ method?: string, body?: object, signal?: AbortSignal, token?: string }} [options] */
export async function request(path, { method = "GET", body, signal = AbortSignal.timeout(60_000), token } = {}) {
  const headers = { Authorization: `Bearer ${token ?? sessionStorage.getItem(tokenKey)}` };
  const response = await fetch(path, { method, headers, signal, body: body && JSON.stringify(body) }).catch(() => undefined);
  if (response?.ok) return response;
  const { error } = (await response?.json().catch(() => undefined)) ?? {};
  // A proxy's own 5xx says nothing of what the server did.
  if (!response || (!error && response.status >= 500)) throw new Silence("the server did not answer");
  throw new Refusal(error?.message ?? `the server answered ${response.status}`, error?.code ?? "");
}

/** @param {Parameters<typeof request>} args */
export const json = async (...args) => (await request(...args)).json();

/** @param {{ id: string }} session */
export const sessionPath = ({ id }) => `v1/sessions/${encodeURIComponent(id)}`;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** It has a "change" event after each change that the page makes, and a "notice" event for the person. */
export const news = new EventTarget();

/** @param {string} text */
export const notify = (text) => news.dispatchEvent(new CustomEvent("notice", { detail: text }));

/**
 * Runs a change, and tells the person if it fails.
 * @param {() => Promise<unknown>} act
 */
export async function attempt(act) {
  try {
    await act();
  } catch (error) {
    const late = /^approval request .*not found; (.*)/.exec(messageOf(error));
    if (error instanceof Silence) notify("No answer; it may still take effect.");
    else notify(late ? `Too late: ${late[1]}.` : `That did not work: ${messageOf(error)}`);
  }
  news.dispatchEvent(new Event("change"));
}

/** @param {string} method @param {string} path @param {object} [body] */
export const change = (method, path, body) => attempt(() => request(path, { method, body }));
