// The cards of what waits for a person: requests for approval, and calls to take over.
import { change, json, messageOf, sessionPath } from "./api.js";
import { pause, resume } from "./commands.js";
import { openDetail, takeOver } from "./detail.js";
import { enlarge } from "./dialogs.js";
import { element, field, onEnter, onPress, part, setText } from "./dom.js";
import { shot } from "./shots.js";
import { deed, everyone, reach, targetName, who, windowName } from "./words.js";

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
    part(node, ".unseen").hidden = !isUnseen(request);
    part(node, "dl").append(...facts(request, rest));
    part(node, ".stage").hidden = !request.screenshot;
    const { screenshot } = request;
    if (screenshot) {
      part(node, ".stage").append(shot(`${path}/screenshot`, screenshot, request, 400));
      part(node, ".stage").addEventListener("click", () => enlarge(headline, `${path}/screenshot`, screenshot, request));
    }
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

/** @param {Approval} request */
function isUnseen({ element, to_element, coordinate, to_coordinate, screenshot }) {
  const isOutside = (/** @type {number[]} */ [x, y, w = 0, h = 0]) => screenshot && (x + w < 0 || y + h < 0 || x >= screenshot.width || y >= screenshot.height);
  const places = [element?.bounds, to_element?.bounds, coordinate, to_coordinate];
  return [element, to_element].some((target) => target && !target.bounds) || places.some((place) => place && isOutside(place));
}

/** @param {Approval} request @param {string | undefined} detail */
function facts(request, detail) {
  const target = targetName(request.element, request.coordinate);
  const rows = [
    ["Site", request.site],
    ["Window", request.action === "launch_app" ? "" : windowName(request)],
    ["Target", target === targetName(request.element, request.coordinate, 60) ? "" : target],
    ["Holds now", request.action === "set_value" ? request.element?.value : "", "literal"],
    [request.action === "send_request" ? "Fields" : "Text", request.text, "literal"],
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
function offerScopes(node, { id, key, app: program, site, owner, agent }) {
  const app = site || program;
  if (key.startsWith("cua:confirm:")) { // Only an answer to this very request can allow it.
    node.querySelectorAll(".lasting, [value=session], [value=always]").forEach((lasting) => lasting.remove());
    return;
  }
  part(node, ".scopes").hidden = !app;
  setText(part(node, ".narrow span"), `Only ${app}`);
  setText(part(node, ".broad span"), key.startsWith("cua:launch_app:") ? "Every program" : site ? "Every site and app" : "Every app");
  for (const radio of node.querySelectorAll(/** @type {"input"} */ ("[type=radio]"))) radio.name = id;
  const explain = () => {
    const allowed = reach({ key, app: field(node, ".narrow input").checked ? app : "" });
    setText(part(node, ".covers"), `“For session” lets this ${agent ? "conversation" : "session"} ${allowed}. ` +
      `“Always” lets ${everyone(owner)} do so, until you revoke it.`);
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
    onPress(part(node, "[value=take]"), () => (session.desktop ? takeOver(session.id) : pause(session)));
    onPress(part(node, "[value=done]"), () => resume(session));
    onPress(part(node, "[value=decline]"), () => change("POST", `${path}/decline`, { reason: session.paused ? "" : field(node, ".reason").value }));
    onEnter(part(node, ".reason"), part(node, "[value=decline]"));
    return (latest) => {
      session = latest;
      setText(part(node, "blockquote"), session.person?.reason ?? "");
      setText(part(node, "[value=take]"), session.desktop ? "Take over" : "Pause");
      field(node, "[value=take]").disabled = Boolean(session.desktop ? session.controlled : session.paused);
      // What a person types now is meant for the desktop, and a reason goes to the model.
      part(node, ".reason").hidden = session.paused;
      part(node, ".shared").hidden = Boolean(session.desktop);
    };
  },
};
