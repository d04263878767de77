// The cards of a fleet's nodes.
import { change } from "./api.js";
import { byId, field, onPress, part, setText } from "./dom.js";
import { sentence } from "./words.js";

/** @import { FleetNode } from "./api.js" */
/** @import { View } from "./dom.js" */

/** @type {Record<string, string>} */
const tones = { ready: "good", draining: "warn" };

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
      setText(part(card, ".badge"), sentence(node.state), tones[node.state] ?? "bad");
      setText(part(card, ".place"), [node.id, node.address, ...labels].filter(Boolean).join(" · "));
      setText(part(card, ".last"), [`${node.sessions.length} of ${node.capacity} sessions`, node.reason].filter(Boolean).join("; "));
      setText(drain, node.state === "draining" ? "Undrain" : "Drain");
      drain.hidden = !(node.state in tones);
    };
  },
};
