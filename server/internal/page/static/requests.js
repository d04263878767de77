// The cards of what waits for a person: requests for approval, and calls to take over.
import { change, json, messageOf, sessionPath } from "./api.js";
import { openDetail, takeOver } from "./detail.js";
import { element, field, onEnter, onPress, part, setText } from "./dom.js";
import { shot } from "./shots.js";
import { deed, reach, targetName, who, windowName } from "./words.js";

/** @import { Approval, Session } from "./api.js" */
/** @import { View } from "./dom.js" */

/** @type {View<Approval>} */
export const approvalView = {
  template: "approval",
  key: (request) => request.id,
  mount(node, request) {
    const path = `v1/approvals/${encodeURIComponent(request.id)}`;
    const { headline, rest } = request.agent ? { headline: `Use its own “${request.action}” tool`, rest: request.detail } : deed(request);
    setText(part(node, "h3"), headline);
    setText(part(node, ".who"), who(request));
    part(node, ".who").addEventListener("click", () => openDetail(request.session));
    node.ariaLabel = `${who(request)} asks: ${headline}`;
    part(node, ".expiry").dataset.expires = request.expires;
    part(node, ".foreground").hidden = !request.foreground;
    part(node, ".unseen").hidden = ![request.element, request.to_element].some((target) => target && !target.bounds);
    part(node, "dl").append(...facts(request, rest));
    part(node, ".stage").hidden = !request.screenshot;
    if (request.screenshot) part(node, ".stage").append(shot(`${path}/screenshot`, request.screenshot, request, 320));
    offerToReveal(/** @type {HTMLDetailsElement} */ (part(node, ".reveal")), request, path);
    offerScopes(node, request);
    for (const button of node.querySelectorAll(/** @type {"button"} */ (".answers button"))) {
      onPress(button, () => {
        const reason = button.value === "deny" ? field(node, ".reason").value : "";
        return change("POST", path, { answer: button.value, reason, only_app: Boolean(request.app) && field(node, ".narrow input").checked });
      });
    }
    onEnter(part(node, ".reason"), part(node, "[value=deny]"));
  },
};

/** @param {Approval} request @param {string | undefined} detail */
function facts(request, detail) {
  const target = targetName(request.element, request.coordinate);
  const rows = [
    ["Window", request.action === "launch_app" ? "" : windowName(request)],
    ["Target", target === targetName(request.element, request.coordinate, 60) ? "" : target],
    ["Holds now", request.action === "set_value" ? request.element?.value : "", "literal"],
    ["Text", request.text, "literal"],
    ["Detail", detail, "literal"],
    ["Session", request.session],
  ];
  return rows.flatMap(([name = "", value, style]) => (value ? [element("dt", name), withBothEnds(element("dd", "", style), value)] : []));
}

/**
 * Shows a long text's end as well as its start, since the end may be what matters.
 * @param {HTMLElement} node @param {string} text
 */
function withBothEnds(node, text) {
  const [characters, shown] = [[...text], 200];
  const hidden = characters.length - 2 * shown;
  if (hidden < shown) return Object.assign(node, { textContent: text });
  const more = element("button", `Show ${hidden.toLocaleString("en")} more characters`, "small more");
  more.addEventListener("click", () => node.replaceChildren(text));
  node.replaceChildren(characters.slice(0, shown).join(""), more, characters.slice(-shown).join(""));
  return node;
}

/** @param {HTMLDetailsElement} reveal @param {Approval} request @param {string} path */
function offerToReveal(reveal, request, path) {
  reveal.hidden = !request.revealable;
  reveal.addEventListener("toggle", async () => {
    withBothEnds(part(reveal, "p"), reveal.open ? await json(`${path}/text`).then(({ text }) => text, messageOf) : "");
  });
}

/**
 * Says what a lasting answer would cover. The narrow one comes first, and is chosen.
 * @param {HTMLElement} node @param {Approval} request
 */
function offerScopes(node, { id, key, app, owner, agent }) {
  if (key.startsWith("cua:confirm:")) { // Only an answer to this very request can allow it.
    node.querySelectorAll(".lasting, [value=session], [value=always]").forEach((lasting) => lasting.remove());
    return;
  }
  part(node, ".scopes").hidden = !app;
  setText(part(node, ".narrow span"), `Only ${app}`);
  setText(part(node, ".broad span"), key.startsWith("cua:launch_app:") ? "Every program" : "Every app");
  for (const radio of node.querySelectorAll(/** @type {"input"} */ ("[type=radio]"))) radio.name = id;
  const explain = () => {
    const allowed = reach({ key, app: field(node, ".narrow input").checked ? app : "" });
    setText(part(node, ".covers"), `“For session” lets this ${agent ? "conversation" : "session"} ${allowed}. ` +
      `“Always” lets every agent and client${owner ? ` of ${owner}` : ""} do so, until you revoke it.`);
  };
  part(node, ".covers").title = key;
  part(node, ".scopes").addEventListener("change", explain);
  explain();
}

/** @type {View<Session>} */
export const personView = {
  template: "person",
  key: ({ id, person }) => `${id} ${person?.created}`,
  mount(node, session) {
    const path = sessionPath(session);
    setText(part(node, ".who"), who(session));
    part(node, ".who").addEventListener("click", () => openDetail(session.id));
    node.ariaLabel = `${who(session)} asks for a person`;
    onPress(part(node, "[value=take]"), () => (session.desktop ? takeOver(session.id) : change("POST", `${path}/pause`)));
    onPress(part(node, "[value=done]"), () => change("POST", `${path}/resume`));
    onPress(part(node, "[value=decline]"), () => change("POST", `${path}/decline`, { reason: field(node, ".reason").value }));
    onEnter(part(node, ".reason"), part(node, "[value=decline]"));
    return (latest) => {
      session = latest;
      setText(part(node, "blockquote"), session.person?.reason ?? "");
      setText(part(node, "[value=take]"), session.desktop ? "Take over" : "Pause");
      field(node, "[value=take]").disabled = Boolean(session.desktop ? session.controlled : session.paused);
      part(node, ".shared").hidden = Boolean(session.desktop);
    };
  },
};

/** @param {number} now by the server's clock, since the browser's may be wrong */
export function showExpiries(now) {
  for (const node of document.querySelectorAll(/** @type {"span"} */ ("[data-expires]"))) {
    const seconds = Math.max(0, Math.round((Date.parse(node.dataset.expires ?? "") - now) / 1000));
    setText(node, `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} left`);
  }
}
