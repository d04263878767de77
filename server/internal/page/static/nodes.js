// The cards of a fleet's nodes.
import { change } from "./api.js";
import { byId, field, onPress, part, setText } from "./dom.js";
import { sentence } from "./words.js";

/** @import { FleetNode, Session } from "./api.js" */
/** @import { View } from "./dom.js" */

/** @type {Record<string, string>} */
const tones = { ready: "good", draining: "warn" };

/**
 * Marks a session whose node is lost, and takes the desktop from one that cannot be reached.
 * @param {Session} session @param {FleetNode[] | undefined} nodes @returns {Session}
 */
export function withNode(session, nodes) {
  const state = nodes?.find(({ id }) => id === session.node)?.state ?? "lost";
  if (!session.node || state in tones) return session;
  return { ...session, desktop: undefined, lost: state === "lost" || state === "left" };
}

/** @param {string} id */
function showSessionsOf(id) {
  field(document, "#filter").value = id;
  byId("filter").dispatchEvent(new Event("input"));
  part(document, "[aria-controls=running]").click();
}

/** @type {View<FleetNode>} */
export const nodeView = {
  template: "node",
  key: ({ id }) => id,
  mount(card, node) {
    const drain = part(card, "[value=drain]");
    part(card, ".open").addEventListener("click", () => showSessionsOf(node.id));
    onPress(drain, () => change("POST", `v1/nodes/${encodeURIComponent(node.id)}/${node.state === "draining" ? "undrain" : "drain"}`));
    return (latest) => {
      node = latest;
      const labels = Object.entries(node.labels ?? {}).map((pair) => pair.join("="));
      card.ariaLabel = `Node ${node.id}`;
      setText(part(card, "h3"), node.name || node.id);
      setText(part(card, ".badge"), sentence(node.state), node.state === "left" ? "" : (tones[node.state] ?? "bad"));
      setText(part(card, ".place"), [node.id, node.address, ...labels].filter(Boolean).join(" · "));
      setText(part(card, ".last"), [`${node.sessions.length} of ${node.capacity} sessions`, node.reason].filter(Boolean).join("; "));
      setText(drain, node.state === "draining" ? "Undrain" : "Drain");
      drain.hidden = !(node.state in tones);
    };
  },
};
