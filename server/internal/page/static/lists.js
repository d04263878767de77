// The cards of sessions and grants. Each has one height, so that no button moves as a session works.
import { change } from "./api.js";
import { batchStory } from "./batch.js";
import { togglePause } from "./commands.js";
import { openDetail } from "./detail.js";
import { onPress, part, setText } from "./dom.js";
import { picturePath, showImage } from "./shots.js";
import { everyone, status, story, who, windowName } from "./words.js";

/** @import { Grant, Session } from "./api.js" */
/** @import { View } from "./dom.js" */

/** @type {View<Session>} */
export const sessionView = {
  template: "session",
  key: (session) => session.id,
  mount(node, session) {
    const pause = part(node, "[value=pause]");
    for (const opener of [".open", ".thumb"]) part(node, opener).addEventListener("click", () => openDetail(session.id));
    onPress(pause, () => togglePause(session));
    return (latest) => {
      session = latest;
      const last = (session.batch ? batchStory(session.batch) : session.last && story(session.last))?.at(-1);
      node.ariaLabel = `Session ${session.id}`;
      setText(part(node, "h3"), who(session));
      setText(part(node, ".badge"), ...status(session));
      setText(part(node, ".place"), [session.node, windowName(session), session.id].filter(Boolean).join(" · "));
      setText(part(node, ".last"), last?.text ?? "Nothing yet", last?.tone ?? "");
      part(node, ".age").dataset.since = lastActive(session);
      const [rate, repeats] = [session.calls_per_minute, session.last?.repeats];
      const pace = [rate && ` · ${rate}/min`, repeats && ` · ${repeats + 1}× the same`].filter(Boolean).join("");
      setText(part(node, ".rate"), pace, rate && (repeats ?? 0) >= 4 ? "warn" : "");
      setText(part(node, ".open"), session.desktop ? "Watch" : "Open");
      setText(pause, session.paused ? "Resume" : "Pause");
      pause.hidden = (session.state === "closed" && !session.paused) || Boolean(session.lost);
      part(node, "img").hidden = !session.picture;
      if (session.picture) showImage(part(node, "img"), picturePath(session.picture), session.picture.version);
    };
  },
};

/** @param {Session} session */
const lastActive = ({ batch, last }) => batch?.times.at(-1) ?? last?.until ?? last?.time ?? "";

/** @type {Record<string, (a: Session, b: Session) => number>} */
export const orders = {
  began: () => 0, // The server lists them so.
  busy: (a, b) => (b.calls_per_minute ?? 0) - (a.calls_per_minute ?? 0),
  active: (a, b) => (Date.parse(lastActive(b)) || 0) - (Date.parse(lastActive(a)) || 0),
};

/** @param {Session} session @param {string} query */
export function matches(session, query) {
  return [session.id, session.node, who(session), windowName(session), status(session)[0]].join(" ").toLowerCase().includes(query.trim().toLowerCase());
}

/** @param {Grant} grant */
const grantQuery = ({ key, app = "", session = "", owner = "" }) => String(new URLSearchParams({ key, app, session, owner }));

/** @type {View<Grant & { holder?: Session }>} */
export const grantView = {
  template: "grant",
  key: grantQuery,
  mount(node, grant) {
    const name = grant.holder?.client ? ` (${who(grant.holder)})` : "";
    const holder = grant.session ? `Session ${grant.session}${name}` : `Always: ${everyone(grant.owner)}`;
    setText(part(node, "p"), `${holder} may ${grant.text}`);
    setText(part(node, "code"), grant.key);
    part(node, "button").ariaLabel = `Revoke ${grant.key}`;
    onPress(part(node, "button"), () => change("DELETE", `v1/grants?${grantQuery(grant)}`));
  },
};
