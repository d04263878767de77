// Finds past sessions.
import { go } from "./address.js";
import { json, messageOf } from "./api.js";
import { byId, part, setText, syncList } from "./dom.js";
import { counted, who } from "./words.js";

/** @import { Summary } from "./api.js" */
/** @import { View } from "./dom.js" */

let searching = new AbortController();
let inSight = false;

/** @param {boolean} shown */
export function showHistory(shown) {
  if (shown && !inSight) search();
  if (!shown) {
    searching.abort();
    syncList(byId("found"), [], summaryView);
  }
  inSight = shown;
}

async function search() {
  searching.abort();
  const { signal } = (searching = new AbortController());
  const query = new URLSearchParams();
  for (const { name, type, value } of byId("search").querySelectorAll("input")) {
    if (value) query.set(name, type === "search" ? value : new Date(value).toISOString());
  }
  try {
    const { sessions, more, max_age_seconds, max_bytes } = await json(`v1/history?${query}`, { signal });
    if (signal.aborted) return;
    syncList(byId("found"), sessions, summaryView);
    const kept = max_age_seconds
      ? `History is kept for ${age(max_age_seconds)}, and up to ${counted(Math.round(max_bytes / 2 ** 20), "MiB", "MiB")}. Anything older is dropped.`
      : "This server adds nothing to the history.";
    setText(byId("kept"), more ? `${more} more match; narrow the search. ${kept}` : kept, "");
  } catch (error) {
    if (!signal.aborted) setText(byId("kept"), `The history could not be read: ${messageOf(error)}`, "bad");
  }
}

/** @param {number} seconds */
const age = (seconds) => (seconds >= 86_400 ? counted(Math.round(seconds / 86_400), "day") : counted(Math.ceil(seconds / 3600), "hour"));

/** @type {View<Summary>} */
const summaryView = {
  template: "summary",
  key: (summary) => JSON.stringify(summary),
  mount(node, summary) {
    const times = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });
    setText(part(node, "h3"), who(summary));
    part(node, ".badge").hidden = !summary.stopped;
    setText(part(node, ".place"), [...new Set(summary.places)].join(" · ") || summary.id);
    setText(part(node, ".last"), `${times.formatRange(new Date(summary.began), new Date(summary.active))} · ${counted(summary.calls, "call")}`);
    part(node, "button").addEventListener("click", () => go({ session: summary.id }));
  },
};

byId("search").addEventListener("input", search);
byId("search").addEventListener("submit", (event) => event.preventDefault());
