// Lays out what the server lists.
import { showDetail } from "./detail.js";
import { byId, field, redraw, setText, syncList } from "./dom.js";
import { grantView, matches, sessionView } from "./lists.js";
import { nodeView } from "./nodes.js";
import { approvalView, personView, showExpiries } from "./requests.js";

/** @import { Overview } from "./api.js" */

const title = document.title;
/** @type {Overview} */
const nothing = { now: "", approvals: [], sessions: [], grants: [] };
let shown = nothing;
/** The server's time when this page's own steady clock began. */
let origin = 0;

/** @param {Overview} [overview] */
export function show(overview = nothing) {
  shown = overview;
  origin = Date.parse(overview.now) - performance.now();
  draw();
}

function draw() {
  const { approvals, sessions, grants, grants_error = "", nodes } = shown;
  const calling = sessions.filter(({ person }) => person);
  const waiting = approvals.length + calling.length;
  const found = sessions.filter((session) => matches(session, field(document, "#filter").value));
  /** @param {typeof sessions[0]} session */
  const isOver = ({ state, paused, chat }) => state === "closed" && !paused && !chat;
  redraw(() => {
    syncList(byId("people"), calling, personView);
    syncList(byId("approvals"), approvals, approvalView);
    syncList(byId("sessions"), found.filter((session) => !isOver(session)), sessionView);
    syncList(byId("ended"), found.filter(isOver).reverse(), sessionView);
    syncList(byId("grants"), grants, grantView);
    syncList(byId("nodes"), nodes ?? [], nodeView);
    byId("nodes-tab").hidden = !nodes;
    byId("calm").hidden = waiting > 0;
    showDetail(sessions);
    tick();
  });
  setText(byId("sessions-count"), String(sessions.filter((session) => !isOver(session)).length));
  setText(byId("grants-count"), String(grants.length));
  setText(byId("nodes-count"), String(nodes?.length ?? 0));
  setText(byId("grants-error"), grants_error && `The grants could not be read: ${grants_error}`);
  setText(byId("count"), waiting ? `${waiting} waiting` : "");
  // The count goes after the title, which must stay whole even if a window manager cuts it.
  document.title = waiting ? `${title} (${waiting})` : title;
}

const tick = () => showExpiries(origin + performance.now());
setInterval(tick, 1000);

byId("filter").addEventListener("input", draw);
byId("count").addEventListener("click", () => {
  byId("waiting").scrollIntoView();
  byId("waiting").focus();
});

const tabs = [...document.querySelectorAll(/** @type {"button"} */ (".tabs button"))];
for (const chosen of tabs) {
  chosen.addEventListener("click", () => {
    for (const tab of tabs) {
      tab.ariaPressed = String(tab === chosen);
      byId(tab.getAttribute("aria-controls") ?? "").hidden = tab !== chosen;
    }
  });
}
