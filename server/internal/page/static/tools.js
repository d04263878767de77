// The keys and the clipboard of a person who has taken over.
import { attempt } from "./api.js";
import { byId, field, onEnter, onPress } from "./dom.js";

/** @import { Live } from "./live.js" */

/** @type {Live | undefined} */
let live;
/** The person's last copy was made on the desktop, so that is what they mean to paste. */
let copiedThere = false;

const clip = field(document, "#clip");

/** @param {Live | undefined} inControl */
export function showTools(inControl) {
  live = inControl;
  byId("tools").hidden = !live;
  if (live) return;
  clip.value = "";
  copiedThere = false;
  unmask(false);
}

/** @param {boolean} shown */
function unmask(shown) {
  clip.type = shown ? "text" : "password";
  byId("unmask").ariaPressed = String(shown);
}

byId("unmask").addEventListener("click", () => unmask(clip.type === "password"));
onPress(byId("paste"), () => attempt(async () => {
  live?.focus();
  await live?.paste(clip.value);
  clip.value = "";
}));
onEnter(clip, byId("paste"));
onPress(byId("copy"), () => attempt(async () => {
  clip.value = (await live?.copied()) ?? "";
  unmask(true); // A browser copies nothing from a password field.
  clip.select();
}));
for (const button of document.querySelectorAll(/** @type {"button"} */ ("[data-key]"))) {
  button.addEventListener("click", () => {
    live?.press(button.dataset.key ?? "");
    live?.focus();
  });
}

// noVNC would send the shortcut on, and so keep the browser from giving this page the text.
byId("live").addEventListener("keydown", (event) => {
  if (!live || !(event.ctrlKey || event.metaKey) || event.altKey) return;
  const letter = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() : event.code.replace("Key", "").toLowerCase();
  if (letter === "c" || letter === "x") copiedThere = true;
  if (letter === "v" && !copiedThere) event.stopPropagation();
}, { capture: true });
addEventListener("blur", () => (copiedThere = false));
document.addEventListener("copy", () => (copiedThere = false));
document.addEventListener("paste", ({ clipboardData }) => {
  const text = clipboardData?.getData("text/plain") ?? "";
  if (byId("live").contains(document.activeElement)) attempt(async () => live?.paste(text));
});
