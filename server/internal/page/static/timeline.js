// The timeline of the session that is open.
import { Refusal, json, sessionPath } from "./api.js";
import { batchStory } from "./batch.js";
import { enlarge } from "./dialogs.js";
import { byId, element, part, setText, syncList } from "./dom.js";
import { picturePath, shot } from "./shots.js";
import { counted, story } from "./words.js";

/** @import { Entry, Session } from "./api.js" */
/** @import { View } from "./dom.js" */
/** @import { Line } from "./words.js" */
/** @typedef {Line & { key: string, time: string, took?: number }} Row */

const [firstLimit, lastLimit] = [200, 10_000];

/** @type {Session | undefined} */
let session;
let limit = firstLimit;
/** What was last asked for. */
let fetched = "";
let fetching = false;
/** @type {Entry[]} */
let shown = [];

/** @param {Session | undefined} latest */
export function showTimeline(latest) {
  if (latest?.id !== session?.id) {
    limit = firstLimit;
    fetched = "";
    shown = [];
  }
  const isStale = latest?.id !== session?.id || JSON.stringify(latest?.batch) !== JSON.stringify(session?.batch);
  session = latest;
  if (isStale) draw(shown);
  refresh();
}

async function refresh() {
  const [id, wanted] = [session?.id, `${session?.version} ${limit}`];
  if (!id || fetching || fetched === wanted) return;
  fetching = true;
  /** @type {{ timeline?: Entry[] }} */
  const { timeline } = await json(`${sessionPath({ id })}/timeline?limit=${limit}`)
    .catch((error) => (error instanceof Refusal && error.code === "not_found" ? { timeline: [] } : {}));
  fetching = false;
  if (id !== session?.id) return void refresh();
  if (!timeline) return; // The next update tries again.
  fetched = wanted;
  draw(timeline);
}

/** @param {Entry[]} timeline */
function draw(timeline) {
  shown = timeline;
  const isCut = timeline.length >= limit && timeline[0].number > 0;
  byId("earlier").hidden = !isCut || limit === lastLimit;
  /** @type {Row[]} */
  const rows = timeline.flatMap((entry, n) => {
    const dropped = entry.number - (n ? timeline[n - 1].number + 1 : 0);
    const fate = n || !isCut ? "no longer kept" : "not shown";
    /** @type {Line[]} */
    const lines = [...(dropped > 0 ? [{ text: `${counted(dropped, "earlier entry", "earlier entries")} ${fate}`, tone: "warn" }] : []), ...story(entry)];
    return lines.map((line, i) => ({
      ...line, time: entry.time, took: i === lines.length - 1 ? entry.duration_ns : 0,
      key: JSON.stringify([entry.time, entry.number, i, line.text, line.step?.picture?.version]),
    }));
  });
  for (const row of runningRows()) { // Its approvals are in the timeline already.
    rows.splice(rows.findLastIndex(({ time }) => Date.parse(time) <= Date.parse(row.time)) + 1, 0, row);
  }
  syncList(byId("timeline"), rows.reverse(), rowView);
}

/** @returns {Row[]} those of a batch that is not in the timeline yet */
function runningRows() {
  const batch = session?.batch;
  if (!batch || shown.some(({ kind, call_id }) => kind === "action" && call_id === batch.call_id)) return [];
  return batchStory(batch).map((line, i) => ({ ...line, time: batch.times[i + 1] ?? batch.times[i], key: JSON.stringify([batch.call_id, i, line.text]) }));
}

/** @type {View<Row>} */
const rowView = {
  template: "row",
  key: (row) => row.key,
  mount(node, { time, text, tone, took = 0, step }) {
    const at = new Date(time);
    const day = at.toDateString() === new Date().toDateString() ? "" : `${at.toLocaleDateString([], { month: "short", day: "numeric" })} `;
    setText(part(node, "time"), day + at.toLocaleTimeString([], { hourCycle: "h23" }));
    setText(part(node, ".what"), text, tone);
    const ms = took / 1e6;
    setText(part(node, ".took"), !ms ? "" : ms < 1000 ? `${Math.ceil(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);
    const picture = step?.picture;
    if (picture) {
      const thumb = Object.assign(element("button", "", "thumb"), { ariaLabel: `The picture of: ${text}` });
      thumb.append(shot(picturePath(picture), picture, step, 56));
      thumb.addEventListener("click", () => enlarge(text, picturePath(picture), picture, step));
      node.append(thumb);
    }
    return ({ note = "" }) => setText(part(node, ".note"), note);
  },
};

byId("earlier").addEventListener("click", () => {
  limit = Math.min(5 * limit, lastLimit);
  refresh();
});
