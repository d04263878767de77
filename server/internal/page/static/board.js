// Lays out what the server lists.
import { showAccess } from "./access.js";
import { addressed, go } from "./address.js";
import { showDetail } from "./detail.js";
import { byId, field, redraw, setText, syncList } from "./dom.js";
import { showHistory } from "./history.js";
import { grantView, matches, orders, sessionView } from "./lists.js";
import { nodeView, withNode } from "./nodes.js";
import { approvalView, personView } from "./requests.js";
import { secretView } from "./secrets.js";
import { showTimes } from "./times.js";

/** @import { Overview } from "./api.js" */

const title = document.title;
/** @type {Overview} */
const nothing = { now: "", approvals: [], sessions: [], grants: [], bars: [], tokens: [] };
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
  const { approvals, grants, grants_error = "", bars, tokens, nodes } = shown;
  const sessions = shown.sessions.map((session) => withNode(session, nodes));
  const calling = sessions.filter(({ person }) => person);
  const waiting = approvals.length + calling.length;
  const found = sessions.filter((session) => matches(session, field(document, "#filter").value));
  /** @param {typeof sessions[0]} session */
  const isOver = ({ state, paused, chat }) => state === "closed" && !paused && !chat;
  redraw(() => {
    syncList(byId("people"), calling.filter(({ person }) => !person?.secret), personView);
    syncList(byId("secrets"), calling.filter(({ person }) => person?.secret), secretView);
    syncList(byId("approvals"), approvals, approvalView);
    syncList(byId("sessions"), found.filter((session) => !isOver(session)).sort(orders[field(document, "#order").value]), sessionView);
    syncList(byId("ended"), found.filter(isOver).reverse(), sessionView);
    syncList(byId("grants"), grants.map((grant) => ({ ...grant, holder: sessions.find(({ id }) => id === grant.session) })), grantView);
    syncList(byId("nodes"), nodes ?? [], nodeView);
    byId("nodes-tab").hidden = !nodes;
    byId("calm").hidden = waiting > 0;
    showAccess(bars, tokens);
    showTab();
    showDetail(shown === nothing ? undefined : sessions);
    showHistory(shown !== nothing && !byId("past").hidden && !byId("lists").hidden);
    tick();
  });
  setText(byId("sessions-count"), String(sessions.filter((session) => !isOver(session)).length));
  setText(byId("grants-count"), String(grants.length));
  const lost = nodes?.filter(({ state }) => state === "lost").length;
  setText(byId("nodes-count"), lost ? `${lost} lost` : String(nodes?.filter(({ state }) => state !== "left").length ?? 0), lost ? "bad" : "");
  setText(byId("grants-error"), grants_error && `The grants could not be read: ${grants_error}`);
  setText(byId("count"), waiting ? `${waiting} waiting` : "");
  // The count goes after the title, which must stay whole even if a window manager cuts it.
  document.title = waiting ? `${title} (${waiting})` : title;
}

const tick = () => showTimes(origin + performance.now());
setInterval(tick, 1000);

byId("filter").addEventListener("input", draw);
byId("order").addEventListener("input", draw);
addEventListener("popstate", draw);
byId("count").addEventListener("click", () => {
  byId("waiting").scrollIntoView();
  byId("waiting").focus();
});

const tabs = [...document.querySelectorAll(/** @type {"button"} */ (".tabs button"))];
const panelOf = (/** @type {HTMLElement} */ tab) => tab.getAttribute("aria-controls") ?? "";
for (const tab of tabs) tab.addEventListener("click", () => go({ tab: tab === tabs[0] ? undefined : panelOf(tab) }));

function showTab() {
  const chosen = tabs.find((tab) => panelOf(tab) === addressed("tab")) ?? tabs[0];
  for (const tab of tabs) {
    tab.ariaPressed = String(tab === chosen);
    byId(panelOf(tab)).hidden = tab !== chosen;
  }
}
