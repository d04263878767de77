// Signs in, and asks the server each second what there is to show.
import { takeToken } from "./address.js";
import { Refusal, json, messageOf, news, tokenKey } from "./api.js";
import { show } from "./board.js";
import { closeDialogs } from "./dialogs.js";
import { byId, setText } from "./dom.js";
import { sentence } from "./words.js";

const interval = 1000;
// A server that is this late counts as not answering, though its answer is still awaited.
const patience = 4000;
// It holds the token once the server has taken that.
const acceptedKey = "deskhand-accepted-token";
const wrongToken = "That is not the admin token. If the server has restarted, it has printed a new link.";
const restarted = "The server has restarted with a new admin token. Open the new link that it printed.";

let connection = new AbortController();

let noticeTimer;
function notify(text) {
  Object.assign(byId("notice"), { textContent: text ?? "", hidden: !text });
  clearTimeout(noticeTimer);
  if (text) noticeTimer = setTimeout(notify, 10_000);
}

/** What had the focus when the server went away. */
let focusedBefore;

// While the server is away, no button works and nothing counts down.
function showLink(text, tone, trouble = "") {
  setText(byId("link"), text, tone);
  setText(byId("trouble"), trouble);
  const [board, away] = [byId("board"), Boolean(trouble)];
  if (board.inert === away) return;
  if (away) focusedBefore = document.activeElement;
  board.inert = byId("held").inert = away;
  if (!away && document.activeElement === document.body) focusedBefore?.focus({ preventScroll: true });
}

function showTrouble(cause) {
  showLink("Not connected", "bad", `${cause} What is shown may be out of date, and nothing can be answered. Trying again…`);
}

async function look(signal) {
  const late = setTimeout(() => signal.aborted || showTrouble("The server is not answering."), patience);
  try {
    const overview = await json("v1/overview", { signal: AbortSignal.any([signal, AbortSignal.timeout(5 * patience)]) });
    if (signal.aborted) return;
    sessionStorage.setItem(acceptedKey, sessionStorage.getItem(tokenKey));
    byId("board").hidden = false;
    showLink("Live", "good");
    show(overview);
  } catch (error) {
    if (signal.aborted) return;
    if (["invalid_api_key", "admin_token_required"].includes(error.code)) {
      signOut(sessionStorage.getItem(acceptedKey) === sessionStorage.getItem(tokenKey) ? restarted : wrongToken);
    } else {
      showTrouble(error instanceof Refusal ? `The server cannot be used: ${error.message}.` : "The server is not answering.");
    }
  } finally {
    clearTimeout(late);
  }
}

// A change that the page makes cuts the wait short, even if it comes during a look.
async function follow(signal) {
  while (!signal.aborted) {
    const round = new AbortController();
    const changed = new Promise((resolve) => news.addEventListener("change", resolve, { signal: round.signal }));
    await look(signal);
    await Promise.race([changed, new Promise((resolve) => setTimeout(resolve, interval))]);
    round.abort();
  }
}

// The server takes no other token, and a browser would not even send it.
const isSendable = (token) => /^[ -~]+$/.test(token);

function signIn(token) {
  if (!isSendable(token)) return signOut(wrongToken);
  connection.abort();
  connection = new AbortController();
  sessionStorage.setItem(tokenKey, token);
  byId("sign-in").hidden = true;
  byId("sign-out").hidden = false;
  showLink("Connecting", "");
  follow(connection.signal);
}

function signOut(reason = "") {
  connection.abort();
  sessionStorage.removeItem(tokenKey);
  sessionStorage.removeItem(acceptedKey);
  show();
  showLink("Signed out", "");
  notify();
  setText(byId("refusal"), reason);
  closeDialogs();
  byId("board").hidden = byId("sign-out").hidden = true;
  byId("sign-in").hidden = false;
  byId("token").focus();
}

// A fragment is never sent to a server. A link that is spent leaves a tab that was signed in as it is.
async function start() {
  const linked = takeToken();
  let [token, refusal] = [sessionStorage.getItem(tokenKey), linked === undefined ? "" : wrongToken];
  try {
    if (linked && isSendable(linked)) ({ token } = await json("v1/sign-in", { method: "POST", token: linked }));
  } catch (error) {
    if (error.code !== "invalid_api_key") refusal = `${sentence(messageOf(error))}.`;
  }
  if (token) signIn(token);
  else signOut(refusal);
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(byId("token").value.trim());
  byId("token").value = "";
});
byId("sign-out").addEventListener("click", () => signOut());
news.addEventListener("notice", ({ detail }) => notify(detail));
document.addEventListener("visibilitychange", () => news.dispatchEvent(new Event("change")));
addEventListener("hashchange", () => location.hash.includes("token=") && start());
start();
