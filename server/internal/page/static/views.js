// Draws approvals, sessions and grants. What comes from the server is only ever set as text.
//
// A view has a template, a key for each item, and a mount function, which fills
// in a new card and may return a function that updates it.

const cards = new WeakMap(); // by list: a Map from key to { node, update }

// syncList keeps the cards that remain, and with them the focus and what was typed.
export function syncList(list, items, view, api) {
  const before = cards.get(list) ?? new Map();
  const after = new Map(items.map((item) => [view.key(item), before.get(view.key(item))]));
  const hadFocus = list.contains(document.activeElement);
  let moved = false;
  for (const [key, card] of before) {
    if (after.has(key)) continue;
    card.node.querySelectorAll("img").forEach((img) => URL.revokeObjectURL(img.src));
    card.node.remove();
    moved = true;
  }
  for (const item of items) {
    let card = after.get(view.key(item));
    if (!card) {
      const node = document.getElementById(view.template).content.firstElementChild.cloneNode(true);
      card = { node, update: view.mount(node, item, api) };
      after.set(view.key(item), card);
      list.append(node);
      holdButtons(node);
    } else if (moved) {
      holdButtons(card.node);
    }
    card.update?.(item);
  }
  cards.set(list, after);
  // The focus goes to a card and never to its button, lest a repeated key answer the next request.
  if (hadFocus && !list.contains(document.activeElement)) (list.firstElementChild ?? list.previousElementSibling).focus();
}

// A card that has just slid under the pointer must not take a click meant for another.
const holds = new WeakMap();
function holdButtons(node) {
  const hold = (held) => node.querySelectorAll("button").forEach((button) => button.setAttribute("aria-disabled", held));
  hold(true);
  clearTimeout(holds.get(node));
  holds.set(node, setTimeout(hold, 500, false));
}

function onPress(button, act) {
  button.addEventListener("click", () => button.getAttribute("aria-disabled") === "true" || act());
}

function element(tag, textContent, className = "") {
  return Object.assign(document.createElement(tag), { textContent, className });
}

async function loadImage(img, path, version, api) {
  if (img.dataset.version === version) return;
  img.dataset.version = version;
  const blob = await api.image(path).catch(() => null);
  if (img.dataset.version !== version || !img.isConnected) return;
  if (!blob) {
    delete img.dataset.version;
    return;
  }
  URL.revokeObjectURL(img.src);
  img.src = URL.createObjectURL(blob);
}

const words = (name) => name.replaceAll("_", " ");
const sentence = (name) => words(name).replace(/^./, (first) => first.toUpperCase());
const windowName = ({ window_title, app }) => (window_title && app ? `${window_title} (${app})` : window_title || app);

export const approvalView = {
  template: "approval",
  key: (request) => request.id,
  mount(node, request, api) {
    const part = (selector) => node.querySelector(selector);
    const path = `v1/approvals/${encodeURIComponent(request.id)}`;
    const heading = request.agent ? `${request.agent} asks: ${request.action}` : sentence(request.action);
    part("h3").textContent = heading;
    node.setAttribute("aria-label", heading);
    part(".expiry").dataset.expires = request.expires;
    part(".warning").hidden = !request.foreground;
    part(".only-app").hidden = !request.app;
    part(".only-app span").textContent = `Limit a lasting answer to ${request.app}`;
    part("dl").append(...facts(request));
    part(".reveal").hidden = !request.revealable;
    part(".reveal").addEventListener("toggle", async ({ target }) => {
      part(".reveal p").textContent = target.open ? await api.text(`${path}/text`).catch((error) => error.message) : "";
    });
    part(".stage").hidden = !request.screenshot;
    if (request.screenshot) outline(part(".shot"), part(".target"), request);
    for (const button of node.querySelectorAll("button")) {
      onPress(button, () => {
        holdButtons(node);
        const reason = button.value === "deny" ? part(".reason").value : "";
        api.change("POST", path, { answer: button.value, reason, only_app: part(".only-app input").checked });
      });
    }
    return () => request.screenshot && loadImage(part("img"), `${path}/screenshot`, request.screenshot.version, api);
  },
};

function facts(request) {
  const { element: target, coordinate } = request;
  const rows = [
    ["Window", windowName(request)],
    ["Target", target ? `${target.role} ${target.label && `“${target.label}”`}` : coordinate && `the point ${coordinate.join(", ")}`],
    ["Text", request.text, "literal"],
    ["Detail", request.detail, "literal"],
    ["Key", request.key, "literal"],
    ["Session", request.session, "literal"],
  ];
  return rows.flatMap(([name, value, style]) => (value ? [element("dt", name), element("dd", value, style)] : []));
}

function outline(shot, target, { screenshot: { width, height }, element: aimed, coordinate }) {
  const tallest = 380;
  Object.assign(shot.style, { width: `${width * Math.min(1, tallest / height)}px`, aspectRatio: `${width} / ${height}` });
  const box = aimed?.bounds ?? coordinate;
  target.hidden = !box;
  target.classList.toggle("point", box?.length === 2);
  box?.forEach((pixels, i) => {
    target.style[["left", "top", "width", "height"][i]] = `${(100 * pixels) / (i % 2 ? height : width)}%`;
  });
}

export function showExpiries() {
  for (const node of document.querySelectorAll("[data-expires]")) {
    const seconds = Math.max(0, Math.round((Date.parse(node.dataset.expires) - Date.now()) / 1000));
    node.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} left`;
  }
}

const stateTones = { ready: "good", starting: "warn", suspect: "warn", paused: "warn", failed: "bad" };

export const sessionView = {
  template: "session",
  key: (session) => session.id,
  mount(node, session, api) {
    const part = (selector) => node.querySelector(selector);
    const path = `v1/sessions/${encodeURIComponent(session.id)}`;
    part("h3").textContent = session.id;
    node.setAttribute("aria-label", `Session ${session.id}`);
    onPress(part("button"), () => api.change("POST", `${path}/${session.paused ? "resume" : "pause"}`));
    return (latest) => {
      session = latest;
      const state = session.paused ? "paused" : session.state;
      part(".badge").textContent = sentence(state);
      part(".badge").dataset.tone = stateTones[state] ?? "";
      part("button").textContent = session.paused ? "Resume" : "Pause";
      part(".window").textContent = windowName(session) || "No target window";
      part(".driver").textContent = driverLine(session);
      part("img").hidden = !session.screenshot;
      if (session.screenshot) loadImage(part("img"), `${path}/screenshot`, session.screenshot.version, api);
      part(".timeline").replaceChildren(...session.timeline.toReversed().flatMap(timelineRow));
    };
  },
};

function driverLine({ driver_version, driver_pid, queued, state, reason }) {
  const parts = [driver_version && `Driver ${driver_version}`, driver_pid && `pid ${driver_pid}`, queued && `${queued} queued`, state === "failed" && reason];
  return parts.filter(Boolean).join(" · ");
}

const answers = { once: "Allowed once", session: "Allowed for session", always: "Allowed always", deny: "Denied", timeout: "Not answered" };

// story gives an event's words and tone, or nothing for one that is left out.
function story(event) {
  switch (event.kind) {
    case "action":
      if (!event.code) return [sentence(event.action)];
      if (event.outcome === "unknown") return [`${sentence(event.action)}: outcome unknown`, "warn"];
      return [`${sentence(event.action)}: ${words(event.code)}`, "bad"];
    case "approval":
      return event.answer && [`${answers[event.answer]}: ${words(event.action)}`, ["deny", "timeout"].includes(event.answer) ? "bad" : "good"];
    case "generation":
      return event.generation > 1 ? ["Driver restarted", "warn"] : ["Driver started"];
    case "state":
      return { suspect: ["Driver lost", "bad"], failed: ["Restarts given up", "bad"] }[event.state];
    case "pause":
      return [event.paused ? "Paused" : "Resumed", "warn"];
  }
}

function timelineRow(event) {
  const [text, tone = ""] = story(event) ?? [];
  if (!text) return [];
  const what = element("span", text);
  what.dataset.tone = tone;
  what.title = event.reason ?? "";
  const ms = event.duration_ns / 1e6;
  const took = !ms ? "" : ms < 1000 ? `${Math.ceil(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
  const row = document.createElement("li");
  row.append(element("time", new Date(event.time).toLocaleTimeString([], { hourCycle: "h23" })), what, element("span", took, "took"));
  return [row];
}

const grantQuery = ({ key, app = "", session = "", owner = "" }) => String(new URLSearchParams({ key, app, session, owner }));

export const grantView = {
  template: "grant",
  key: grantQuery,
  mount(node, grant, api) {
    node.querySelector("code").textContent = grant.key;
    node.querySelector("p").textContent = [grant.session ? `Session ${grant.session}` : "Always", grant.owner && `for ${grant.owner}`, grant.app && `${grant.app} only`].filter(Boolean).join(" · ");
    node.querySelector("button").setAttribute("aria-label", `Revoke ${grant.key}`);
    onPress(node.querySelector("button"), () => api.change("DELETE", `v1/grants?${grantQuery(grant)}`));
  },
};
