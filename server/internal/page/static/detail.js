// One session at full size: its screen, its buttons and its timeline.
import { json, sessionPath, togglePause } from "./api.js";
import { byId, element, field, onPress, part, redraw, setText, syncList } from "./dom.js";
import { hasControl, showScreen, takeControl } from "./screen.js";
import { picturePath, replaceShot, shot } from "./shots.js";
import { status, story, who } from "./words.js";

/** @import { Entry, Session, Step } from "./api.js" */
/** @import { View } from "./dom.js" */
/** @import { Line } from "./words.js" */

/** @type {Session[]} */
let sessions = [];
/** @type {Session | undefined} */
let open;
/** The session and the version whose timeline was last asked for. */
let fetched = "";

/** @param {string | undefined} id */
export function openDetail(id) {
  const before = open?.id;
  open = sessions.find((session) => session.id === id);
  if (open?.id !== before) syncList(byId("timeline"), [], rowView);
  redraw(() => showDetail(sessions));
  if (open) byId("detail").focus();
}

/** @param {string} id */
export function takeOver(id) {
  openDetail(id);
  return takeControl(id);
}

/** @param {Session[]} latest */
export function showDetail(latest) {
  sessions = latest;
  open = sessions.find(({ id }) => id === open?.id);
  byId("detail").hidden = !open;
  byId("lists").hidden = Boolean(open);
  showScreen(open);
  if (!open) {
    fetched = "";
    syncList(byId("timeline"), [], rowView);
    return;
  }
  setText(byId("detail-title"), who(open));
  setText(byId("detail-status"), ...status(open));
  setText(byId("detail-facts"), facts(open));
  setText(byId("pause"), open.controlled ? "Hand back" : open.paused ? "Resume" : "Pause");
  byId("pause").classList.toggle("primary", hasControl());
  byId("pause").hidden = open.state === "closed" && !open.paused;
  byId("take-over").hidden = !open.desktop;
  field(document, "#take-over").disabled = Boolean(open.controlled);
  fetchTimeline(open);
}

/** @param {Session} session */
function facts({ id, driver_version, driver_pid, queued, state, reason }) {
  const parts = [id, driver_version && `driver ${driver_version}`, driver_pid && `pid ${driver_pid}`, queued && `${queued} queued`, state === "failed" && reason];
  return parts.filter(Boolean).join(" · ");
}

/** @typedef {Line & { key: string, time: string, took?: number }} Row */

/** @param {Session} session */
async function fetchTimeline(session) {
  const version = `${session.id} ${session.version}`;
  if (fetched === version) return;
  fetched = version;
  /** @type {{ timeline?: Entry[] }} */
  const { timeline } = await json(`${sessionPath(session)}/timeline`).catch(() => ({}));
  if (fetched !== version) return;
  if (!timeline) {
    fetched = ""; // The next update tries again.
    return;
  }
  const rows = timeline.flatMap((entry) => story(entry).map((line, i, all) => ({
    ...line, time: entry.time, took: i === all.length - 1 ? entry.duration_ns : 0,
    key: JSON.stringify([entry.time, i, line.text, line.note, line.step?.picture?.version]),
  })));
  syncList(byId("timeline"), rows.reverse(), rowView);
}

/** @type {View<Row>} */
const rowView = {
  template: "row",
  key: (row) => row.key,
  mount(node, { time, text, tone, note = "", took = 0, step }) {
    setText(part(node, "time"), new Date(time).toLocaleTimeString([], { hourCycle: "h23" }));
    setText(part(node, ".what"), text, tone);
    setText(part(node, ".note"), note);
    const ms = took / 1e6;
    setText(part(node, ".took"), !ms ? "" : ms < 1000 ? `${Math.ceil(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);
    if (!step?.picture) return;
    const thumb = Object.assign(element("button", "", "thumb"), { ariaLabel: `The picture of: ${text}` });
    thumb.append(shot(picturePath(step.picture), step.picture, step, 56));
    thumb.addEventListener("click", () => enlarge(step, text));
    node.append(thumb);
  },
};

const lightbox = /** @type {HTMLDialogElement} */ (byId("lightbox"));

/** @param {Step} step @param {string} text */
function enlarge(step, text) {
  if (!step.picture) return;
  setText(part(lightbox, "h3"), text);
  replaceShot(part(lightbox, ".stage"), shot(picturePath(step.picture), step.picture, step));
  lightbox.showModal();
}

lightbox.addEventListener("close", () => replaceShot(part(lightbox, ".stage")));
part(lightbox, "button").addEventListener("click", () => lightbox.close());
byId("back").addEventListener("click", () => openDetail(undefined));
onPress(byId("pause"), () => open && togglePause(open));
onPress(byId("take-over"), () => open && takeControl(open.id));
