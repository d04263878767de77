// The screen of the session that is open: live while someone looks at it, and else its last capture.
import { attempt, messageOf, news } from "./api.js";
import { byId, setText } from "./dom.js";
import { Live } from "./live.js";
import { picturePath, replaceShot, shot } from "./shots.js";
import { showTools } from "./tools.js";
import { showZoom } from "./zoom.js";

/** @import { Session } from "./api.js" */

const retryAfter = 3000;

/** @type {Session | undefined} */
let session;
/** @type {Live | undefined} */
let live;
/** Why the last connection failed, and when to try again. */
let trouble = { text: "", until: 0 };
/** Connections open and close one after another. */
let turns = Promise.resolve();
let waitingTurns = 0;
/** @type {string | undefined} */
let shownPicture;

/** @param {() => Promise<void>} step */
function inTurn(step) {
  waitingTurns++;
  const done = turns.then(step).finally(() => waitingTurns--).finally(draw);
  turns = done.catch(() => {}); // Its caller hears of a failure.
  return done;
}

async function disconnect() {
  await live?.close();
  live = undefined;
}

/** @param {string} id @param {boolean} control */
async function connect(id, control) {
  await disconnect();
  const opened = (live = await Live.connect(byId("live"), id, control));
  trouble = { text: "", until: 0 };
  opened.ended.then(() => news.dispatchEvent(new Event("change")));
  if (session?.id !== id) await disconnect();
}

/** @param {string} id */
async function watch(id) {
  try {
    await connect(id, false);
  } catch (error) {
    if (session?.id === id) trouble = { text: `No live view: ${messageOf(error)}.`, until: performance.now() + retryAfter };
  }
}

/** @param {string} id of the session that is open */
export function takeControl(id) {
  return attempt(async () => {
    await inTurn(() => connect(id, true));
    byId("detail").scrollIntoView();
    live?.focus();
  });
}

/** @param {string} [id] of a session, by default the one that is open */
export const hasControl = (id = session?.id) => Boolean(live?.open && live.control && id === session?.id);

/** @param {Session | undefined} latest */
export function showScreen(latest) {
  if (latest?.id !== session?.id) {
    trouble = { text: "", until: 0 };
    if (live) inTurn(disconnect);
  }
  session = latest;
  // A person who has control keeps it while they fetch a password from another tab.
  if (waitingTurns === 0 && !hasControl()) {
    const id = latest?.desktop && !document.hidden && latest.id;
    if (!id && live) inTurn(disconnect);
    if (id && !live?.open && performance.now() >= trouble.until) inTurn(() => watch(id));
  }
  draw();
}

function draw() {
  const desktop = session?.desktop;
  const isLive = Boolean(desktop && (live?.open || !trouble.text));
  byId("viewport").hidden = !isLive;
  byId("board").classList.toggle("in-control", hasControl());
  showZoom(isLive ? desktop : undefined, Boolean(live?.open), hasControl());
  showTools(hasControl() ? live : undefined);
  setText(byId("caption"), caption(), trouble.text && desktop ? "warn" : "");

  const picture = isLive ? undefined : session?.picture;
  if (shownPicture !== picture?.version) replaceShot(byId("capture"), ...(picture ? [shot(picturePath(picture), picture, undefined)] : []));
  shownPicture = picture?.version;
  byId("capture").hidden = !picture;
}

function caption() {
  const fallback = session?.picture ? "This is the last capture." : "There is no capture to show.";
  if (session?.chat) return "This conversation has no desktop.";
  if (session?.state === "closed") return session.picture ? "It has ended. This is its last capture." : "It has ended.";
  if (session?.lost) return `Its node is lost, and its desktop with it. ${fallback}`;
  if (!session?.desktop) return `${fallback} A live view needs a private desktop that is running.`;
  if (hasControl()) {
    const yours = byId("live").contains(document.activeElement) ? "You have the keyboard and the mouse." : "You have control. Click the screen to type there.";
    return `${yours} The agent can neither act nor look.`;
  }
  if (live?.open) return session.controlled ? "Live. Another person has taken over." : "Live, and view only.";
  return trouble.text ? `${trouble.text} ${fallback}` : "Connecting…";
}

for (const type of ["focusin", "focusout"]) byId("live").addEventListener(type, () => setTimeout(draw));
