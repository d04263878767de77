// One session at full size: its screen, its buttons and its timeline.
import { addressed, go } from "./address.js";
import { change, json, news, sessionPath } from "./api.js";
import { stop, togglePause } from "./commands.js";
import { ask } from "./dialogs.js";
import { byId, field, onPress, setText } from "./dom.js";
import { hasControl, showScreen, takeControl } from "./screen.js";
import { showTimeline } from "./timeline.js";
import { status, who } from "./words.js";

/** @import { Session, Summary } from "./api.js" */

/** @type {Session | undefined} */
let open;

/** @param {string | undefined} id */
export function openDetail(id) {
  go({ session: id });
  if (open) byId("detail").focus();
}

/** @param {string} id */
export function takeOver(id) {
  openDetail(id);
  return takeControl(id);
}

/**
 * Stands for a session that the server does not list, with its names from the history.
 * @param {string} id @returns {Session}
 */
function past(id) {
  const ended = { id, state: "closed", paused: false, queued: 0, version: 0 };
  if (open?.id === id) return { ...ended, client: open.client, owner: open.owner, stopped: open.stopped };
  json(`v1/history?${new URLSearchParams({ session: id })}`).then((/** @type {{ sessions: Summary[] }} */ { sessions: [found] }) => {
    if (!found || open?.id !== id) return;
    Object.assign(open, { client: found.client, owner: found.owner, stopped: found.stopped });
    news.dispatchEvent(new Event("change"));
  }, () => {}); // It is then shown by its id.
  return ended;
}

/** @param {Session[] | undefined} sessions are undefined while the page is signed out */
export function showDetail(sessions) {
  const id = sessions && addressed("session");
  open = id ? (sessions.find((session) => session.id === id) ?? past(id)) : undefined;
  byId("detail").hidden = !open;
  byId("lists").hidden = Boolean(open);
  showScreen(open);
  showTimeline(open);
  if (!open) return;
  const isOver = open.state === "closed";
  setText(byId("detail-title"), who(open));
  setText(byId("detail-status"), ...status(open));
  setText(byId("detail-facts"), facts(open));
  setText(byId("pause"), open.controlled ? "Hand back" : open.paused ? "Resume" : "Pause");
  byId("pause").classList.toggle("primary", hasControl());
  byId("pause").hidden = (isOver && !open.paused) || Boolean(open.lost);
  byId("stop").hidden = isOver;
  byId("erase").hidden = !isOver;
  byId("take-over").hidden = !open.desktop || hasControl();
  field(document, "#take-over").disabled = Boolean(open.controlled);
}

/** @param {Session} session */
function facts({ id, node, driver_version, driver_pid, queued, state, reason }) {
  const parts = [node && `on ${node}`, id, driver_version && `driver ${driver_version}`, driver_pid && `pid ${driver_pid}`, queued && `${queued} queued`, state === "failed" && reason];
  return parts.filter(Boolean).join(" · ");
}

byId("back").addEventListener("click", () => openDetail(undefined));
onPress(byId("pause"), () => open && togglePause(open));
onPress(byId("stop"), () => open && stop(open));
onPress(byId("take-over"), () => open && takeControl(open.id));
onPress(byId("erase"), async () => {
  const session = open;
  if (!session || !(await ask({ title: "Delete this session's history?", text: "Its steps and pictures go for good. The journal keeps its entries.", yes: "Delete it" }))) return;
  await change("DELETE", `${sessionPath(session)}/timeline`);
  openDetail(undefined);
});
