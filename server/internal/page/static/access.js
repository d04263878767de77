// The hold, the bars and the named tokens.
import { change } from "./api.js";
import { ask } from "./dialogs.js";
import { byId, field, onPress, part, setText, syncList } from "./dom.js";

/** @import { Bar, Token } from "./api.js" */
/** @import { View } from "./dom.js" */

/** @param {Bar} bar */
const add = (bar) => change("POST", "v1/bars", bar);
/** @param {Bar} bar */
const lift = ({ kind, name = "" }) => change("DELETE", `v1/bars?${new URLSearchParams({ kind, name })}`);

/** @param {Bar[]} bars @param {Token[]} tokens */
export function showAccess(bars, tokens) {
  const held = bars.some(({ kind }) => kind === "all");
  byId("held").hidden = !held;
  field(document, "#hold").disabled = held;
  setText(byId("bars-count"), bars.length ? String(bars.length) : "");
  syncList(byId("bars"), bars, barView);
  const barred = new Set(bars.filter(({ kind }) => kind === "token").map(({ name }) => name));
  syncList(byId("tokens"), [{ name: "shared" }, ...tokens].map((token) => ({ ...token, barred: barred.has(token.name) })), tokenView);
}

/** @type {View<Bar>} */
const barView = {
  template: "rule",
  key: ({ kind, name, created }) => JSON.stringify([kind, name, created]),
  mount(node, bar) {
    setText(part(node, "p"), bar.kind === "all" ? "Everyone" : `The ${bar.kind} ${bar.name}`);
    setText(part(node, ".quiet"), [`Since ${new Date(bar.created ?? "").toLocaleString()}`, bar.reason].filter(Boolean).join(" · "));
    setText(part(node, "[value=bar]"), "Lift");
    part(node, "[value=revoke]").remove();
    onPress(part(node, "[value=bar]"), () => lift(bar));
  },
};

/** @type {View<Token & { barred: boolean }>} */
const tokenView = {
  template: "rule",
  key: ({ name, owner }) => JSON.stringify([name, owner]),
  mount(node, token) {
    const { name, owner } = token;
    setText(part(node, "p"), name);
    setText(part(node, ".quiet"), owner ? `Bound to the owner ${owner}` : "DESKHAND_TOKEN. Its clients name their own owner.");
    part(node, "[value=revoke]").hidden = !owner;
    onPress(part(node, "[value=bar]"), () => (token.barred ? lift : add)({ kind: "token", name }));
    onPress(part(node, "[value=revoke]"), async () => {
      const agreed = await ask({ title: `Revoke the token ${name}?`, text: "Its requests are cancelled, and it never works again.", yes: "Revoke it" });
      if (agreed) await change("DELETE", `v1/tokens/${encodeURIComponent(name)}`);
    });
    return (latest) => {
      token = latest;
      setText(part(node, "[value=bar]"), token.barred ? "Lift" : "Bar");
    };
  },
};

onPress(byId("hold"), () => add({ kind: "all" }));
onPress(part(byId("held"), "button"), () => lift({ kind: "all" }));
byId("bar-owner").addEventListener("submit", (event) => {
  event.preventDefault();
  const input = field(byId("bar-owner"), "input");
  add({ kind: "owner", name: input.value.trim() });
  input.value = "";
});
