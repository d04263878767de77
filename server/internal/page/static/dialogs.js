// The two dialogs: a picture at full size, and a question before what cannot be undone.
import { byId, field, part, redraw, setText } from "./dom.js";
import { replaceShot, shot } from "./shots.js";

/** @import { Aim, Picture } from "./api.js" */

const lightbox = /** @type {HTMLDialogElement} */ (byId("lightbox"));
const question = /** @type {HTMLDialogElement} */ (byId("question"));

/** @param {string} title @param {string} path @param {Picture} picture @param {Aim} aim */
export function enlarge(title, path, picture, aim) {
  setText(part(lightbox, "h3"), title);
  replaceShot(part(lightbox, ".stage"), shot(path, picture, aim));
  lightbox.showModal();
  lightbox.querySelector(".target")?.scrollIntoView({ block: "center", inline: "center" });
}

lightbox.addEventListener("close", () => replaceShot(part(lightbox, ".stage")));
part(lightbox, "button").addEventListener("click", () => lightbox.close());

/**
 * Resolves to nothing if the person cancels, and else says whether they ticked the option.
 * @param {{ title: string, text: string, yes: string, option?: string }} wording
 * @returns {Promise<{ ticked: boolean } | undefined>}
 */
export async function ask({ title, text, yes, option = "" }) {
  setText(part(question, "h3"), title);
  setText(part(question, "p"), text);
  setText(part(question, "[value=yes]"), yes);
  setText(part(question, "span"), option);
  part(question, "label").hidden = !option;
  field(question, "input").checked = false;
  question.returnValue = "";
  redraw(() => question.showModal());
  await new Promise((resolve) => question.addEventListener("close", resolve, { once: true }));
  return question.returnValue === "yes" ? { ticked: field(question, "input").checked } : undefined;
}

part(question, "[value=yes]").addEventListener("click", (event) => {
  if (event.detail > 1 || part(question, "[value=yes]").ariaDisabled === "true") event.preventDefault();
});

export function closeDialogs() {
  lightbox.close();
  question.close();
}
