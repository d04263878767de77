// Signs in, follows the engine's events, and keeps the lists up to date.
import { approvalView, grantView, sessionView, showExpiries, syncList } from "./views.js";

const byId = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const title = document.title;

// The token is kept for this tab alone. A cookie would go to every port of the host.
const tokenKey = "deskhand-admin-token";
let connection = new AbortController();

async function request(path, { method = "GET", body, signal = AbortSignal.timeout(60_000) } = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(tokenKey)}` };
  const response = await fetch(path, { method, headers, signal, body: body && JSON.stringify(body) });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  if (response.status === 401 || error?.code === "admin_token_required") signOut("That is not the admin token.");
  throw new Error(error?.message ?? `The server answered ${response.status}.`);
}

const api = {
  image: async (path) => (await request(path)).blob(),
  text: async (path) => (await (await request(path)).json()).text,
  async change(method, path, body) {
    try {
      await request(path, { method, body });
    } catch (error) {
      notify(`That did not work: ${error.message}`);
    }
    refresh();
  },
};

let noticeTimer;
function notify(text) {
  Object.assign(byId("notice"), { textContent: text ?? "", hidden: !text });
  clearTimeout(noticeTimer);
  if (text) noticeTimer = setTimeout(notify, 10_000);
}

function showLink(text, tone) {
  byId("link").textContent = text;
  byId("link").dataset.tone = tone;
}

function show({ approvals = [], sessions = [], grants = [] }) {
  syncList(byId("approvals"), approvals, approvalView, api);
  syncList(byId("sessions"), sessions, sessionView, api);
  syncList(byId("grants"), grants, grantView, api);
  const count = byId("count");
  if (count.textContent !== String(approvals.length)) count.textContent = approvals.length;
  count.hidden = approvals.length === 0;
  // The count goes after the title, which must stay whole even if a window manager cuts it.
  document.title = approvals.length ? `${title} (${approvals.length})` : title;
  showExpiries();
}

// One refresh runs at a time, however fast events come, and one follows the last of them.
let stale = false;
let refreshing = false;
async function refresh() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  while (stale && !connection.signal.aborted) {
    stale = false;
    try {
      const lists = await Promise.all(["approvals", "sessions", "grants"].map(async (name) => (await request(`v1/${name}`)).json()));
      if (!connection.signal.aborted) show(Object.assign({}, ...lists));
    } catch {
      // The stream shows a lost server, and its keep-alive brings another try.
    }
    await sleep(200);
  }
  refreshing = false;
}

// EventSource cannot send a header, so the stream is read by hand. Any event means "look again".
async function follow() {
  connection.abort();
  connection = new AbortController();
  const { signal } = connection;
  while (!signal.aborted) {
    try {
      const events = (await request("v1/events", { signal })).body.getReader();
      byId("sign-in").hidden = true;
      byId("board").hidden = false;
      showLink("Live", "good");
      notify();
      do refresh();
      while (!(await events.read()).done);
    } catch {
      // Shown below, and tried again.
    }
    if (signal.aborted) return;
    showLink("Reconnecting", "bad");
    await sleep(1000);
  }
}

function signIn(token) {
  sessionStorage.setItem(tokenKey, token.trim());
  follow();
}

function signOut(reason) {
  connection.abort();
  sessionStorage.removeItem(tokenKey);
  show({});
  showLink("Signed out", "");
  notify(reason);
  byId("board").hidden = true;
  byId("sign-in").hidden = false;
  byId("token").focus();
}

// A fragment is never sent to a server. It is removed at once, since an agent may see this screen.
function start() {
  const linked = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (linked) history.replaceState(null, "", location.pathname);
  const token = linked ?? sessionStorage.getItem(tokenKey);
  if (token) signIn(token);
  else signOut();
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(byId("token").value);
  byId("token").value = "";
});
addEventListener("hashchange", start);
setInterval(showExpiries, 1000);
start();
