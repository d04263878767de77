// Puts requests, steps and events into plain words.

/** @import { Approval, Entry, Session, Step, Summary } from "./api.js" */

/** @param {string} name */
const words = (name) => name.replaceAll("_", " ");

/** @param {string} name */
export const sentence = (name) => words(name).replace(/^./, (first) => first.toUpperCase());

/** @param {number} count @param {string} one */
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/** @param {string | undefined} owner whom a lasting grant serves */
export const everyone = (owner) => (owner ? `every client of ${owner}` : "every client that names no owner");

/** @param {{ app?: string, window_title?: string }} place */
export const windowName = ({ window_title, app }) => (window_title && app ? `${window_title} (${app})` : window_title || app || "");

/** @param {Approval | Session | Summary} asker */
export function who(asker) {
  const name = asker.client || ("session" in asker ? asker.agent || asker.session : asker.id);
  return asker.owner ? `${name}, for ${asker.owner}` : name;
}

/** @type {Record<string, [string, string]>} */
const answers = {
  once: ["Allowed once", "good"],
  session: ["Allowed for session", "good"],
  always: ["Allowed always", "good"],
  covered: ["Allowed by a new grant", "good"],
  deny: ["Denied", "bad"],
  timeout: ["Not answered", "bad"],
  withdrawn: ["Withdrawn", ""],
};

/**
 * Why a step failed, where the server cannot pass on the engine's own words.
 * @type {Record<string, string>}
 */
const causes = {
  approval_denied: "A person or a rule refused it",
  approval_timeout: "Nobody answered in time",
  approval_unavailable: "It has no grant, and nobody could be asked",
  barred: "Its client is barred, or everything is on hold",
  blocked: "The engine never allows this",
  cancelled: "Its client gave up",
  element_not_found: "The last capture has no such element",
  fresh_state_required: "It has to capture the screen again first",
  human_has_control: "The session was paused",
  invalid_action: "The client's arguments were wrong",
  no_target: "It has not captured a window yet",
  stopped: "The session was stopped",
  target_changed: "The window changed after it was captured",
  text_mismatch: "The field does not hold what was entered",
  timeout_outcome_unknown: "The driver did not answer in time, so it may have landed",
  transport_outcome_unknown: "The driver was lost before it answered, so it may have landed",
};

/** @typedef {{ text: string, tone: string, note?: string, step?: Step }} Line */

/** @param {string} text @param {{ code?: string, outcome?: string }} end @returns {Line} */
function ended(text, { code, outcome }) {
  if (!code) return { text, tone: "" };
  if (outcome === "unknown") return { text: `${text}: outcome unknown`, tone: "warn" };
  return { text: `${text}: ${words(code)}`, tone: "bad" };
}

/**
 * Returns an entry's lines: one for each step, and none for an event that is left out.
 * @param {Entry} entry @returns {Line[]}
 */
export function story(entry) {
  const { kind, action = "", answer, state, reason, generation = 0, work, steps } = entry;
  /** @param {string} text */
  const line = (text, tone = "") => [{ text, tone, note: reason }];
  switch (kind) {
    case "action": {
      const lines = steps?.map(stepLine) ?? [ended(sentence(action), entry)];
      const last = lines[lines.length - 1];
      const until = new Date(entry.until ?? "").toLocaleTimeString([], { hourCycle: "h23" });
      if (entry.repeats) last.note = [`${entry.repeats + 1} times, until ${until}`, last.note].filter(Boolean).join(" · ");
      return lines;
    }
    case "approval":
      return answer ? line(`${answers[answer]?.[0] ?? sentence(answer)}: ${words(action)}`, answers[answer]?.[1]) : [];
    case "turn":
      return [ended("Turn ended", entry)];
    case "work":
      return work ? [{ text: work.tool.title, tone: work.tool.status === "failed" ? "bad" : "", note: `The agent's own tool, ${words(work.tool.status)}` }] : [];
    case "person":
      return line({ once: entry.reason ? "Gave a secret" : "Handed back", deny: "Declined" }[answer ?? ""] ?? "Asked for a person", "warn");
    case "takeover":
      return line("A person took over", "warn");
    case "pause":
      return [{ text: entry.paused ? "Paused" : "Resumed", tone: "warn" }];
    case "stop":
      return line("Stopped by an operator", "bad");
    case "missed":
      return line(`Up to ${counted(entry.missed ?? 0, "event")} came too fast to be kept`, "warn");
    case "generation":
      return generation > 1 ? line("Driver restarted", "warn") : line("Driver started");
    case "state":
      return state === "suspect" ? line("Driver lost", "bad") : state === "failed" ? line("Restarts given up", "bad") : state === "closed" ? line("Ended") : [];
    default:
      return [];
  }
}

/** @param {Step} step @returns {Line} */
function stepLine(step) {
  const { summary = sentence(step.action), detail = "" } = step;
  const rest = summary.includes(detail) ? "" : detail;
  return { ...ended(summary, step), note: [step.reason ?? causes[step.code ?? ""], step.site, windowName(step), rest].filter(Boolean).join(" · "), step };
}

/** @param {Session} session @returns {[string, string]} its words and its tone */
export function status({ state, paused, controlled, person, chat, stopped, barred, lost }) {
  if (stopped) return ["Stopped", "bad"];
  if (lost) return ["Node lost", "bad"];
  if (controlled) return ["Taken over", "warn"];
  if (barred) return ["Barred", "bad"];
  if (paused) return [state === "closed" ? "Left while paused" : "Paused", "warn"];
  if (person) return ["Needs a person", "warn"];
  if (chat) return ["Chat", ""];
  if (state === "closed") return ["Ended", ""];
  return [sentence(state), { ready: "good", starting: "warn", suspect: "warn", failed: "bad" }[state] ?? ""];
}
