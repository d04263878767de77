// The cards of what waits for a person: requests for approval, and calls to take over.
import { change, json, messageOf, sessionPath } from "./api.js";
import { pause, resume } from "./commands.js";
import { openDetail, takeOver } from "./detail.js";
import { enlarge } from "./dialogs.js";
import { element, field, onEnter, onPress, part, setText } from "./dom.js";
import { shot } from "./shots.js";
import { everyone, who, windowName } from "./words.js";

/** @import { Approval, PageRequest, Session } from "./api.js" */
/** @import { View } from "./dom.js" */

/** @type {View<Approval>} */
export const approvalView = {
  template: "approval",
  key: (request) => request.id,
  mount(node, request) {
    const path = `v1/approvals/${encodeURIComponent(request.id)}`;
    const { summary, screenshot } = request;
    setText(part(node, "h3"), summary);
    setText(part(node, ".who"), who(request));
    part(node, ".who").addEventListener("click", () => openDetail(request.session));
    node.ariaLabel = `${who(request)} asks: ${summary}`;
    part(node, ".expiry").dataset.expires = request.expires;
    part(node, ".foreground").hidden = !request.foreground;
    part(node, ".unseen").hidden = !isUnseen(request);
    part(node, "dl").append(...facts(request));
    part(node, "dl").after(...sendings(request));
    part(node, ".stage").hidden = !screenshot;
    if (screenshot) {
      part(node, ".stage").append(shot(`${path}/screenshot`, screenshot, request, 400));
      part(node, ".stage").addEventListener("click", () => enlarge(summary, `${path}/screenshot`, screenshot, request));
    }
    offerToReveal(/** @type {HTMLDetailsElement} */ (part(node, ".reveal")), request, path);
    offerScopes(node, request);
    for (const button of node.querySelectorAll(/** @type {"button"} */ (".answers button"))) {
      onPress(button, () => {
        const reason = button.value === "deny" ? field(node, ".reason").value : "";
        return change("POST", path, { answer: button.value, reason, scope: node.querySelector(/** @type {"input"} */ (".scopes :checked"))?.value });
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

/** @param {Approval} request */
function facts(request) {
  /** @param {string | undefined} text */
  const unlessSaid = (text) => (text && request.summary.includes(text) ? "" : text);
  return rows([
    ["After", request.after],
    ["Site", request.site],
    [request.window_title ? "Window" : "App", request.action === "launch_app" ? "" : windowName(request)],
    ["Target", unlessSaid(request.element?.label)],
    ["Leads to", request.address, "literal"],
    ["Downloads", request.download, "literal"],
    ["Holds now", request.action === "set_value" ? request.element?.value : "", "literal"],
    ["Text", request.summary.includes(`“${request.text}”`) ? "" : request.text, "literal"],
    ["Detail", unlessSaid(request.detail), "literal"],
    ["Session", request.session],
  ]);
}

/** @param {(string | undefined)[][]} all each with a name, a value and perhaps a style */
const rows = (all) => all.flatMap(([name = "", value, style]) => (value ? [element("dt", name), withBothEnds(element("dd", "", style), value)] : []));

/** @param {Approval} request */
function sendings({ action, key, requests = [] }) {
  const again = key === "cua:commit" ? " Any other request is asked about first." : "";
  const foreseen = element("p", `As it stands, its form sends this.${again}`, "quiet");
  return [...(requests.length && action !== "send_request" ? [foreseen] : []), ...requests.map(sending)];
}

/** @param {PageRequest} request */
function sending({ method, url, fields = [], omitted }) {
  const [node, list] = [element("div", "", "sending"), element("dl")];
  list.append(...rows([
    ...fields.map(({ name = "Body", value }) => [name, value, "literal"]),
    ["Left empty", fields.flatMap(({ name, value }) => (value ? [] : [name])).join(", "), "quiet"],
    ["Not shown", omitted, "quiet"],
  ]));
  node.append(withBothEnds(element("p", "", "literal"), `${method} ${url}`), list);
  return node;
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
 * Lists what a lasting answer can cover. The first is chosen.
 * @param {HTMLElement} node @param {Approval} request
 */
function offerScopes(node, { id, offers = [], owner, agent }) {
  if (!offers.length) {
    node.querySelectorAll(".lasting, [value=session], [value=always]").forEach((lasting) => lasting.remove());
    return;
  }
  for (const [i, { scope, key, text }] of offers.entries()) {
    const label = Object.assign(element("label"), { title: key });
    label.append(Object.assign(element("input"), { type: "radio", name: id, value: scope, checked: i === 0 }), element("span", text));
    part(node, ".scopes").append(label);
  }
  setText(part(node, ".covers"), `“For session” also lets this ${agent ? "conversation" : "session"}, and “always” ${everyone(owner)}:`);
  if (offers[0].scope === "prepare") { // It spares every question up to the one that matters.
    part(node, "[value=once]").classList.remove("primary");
    part(node, "[value=session]").classList.add("primary");
  }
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
