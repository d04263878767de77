// The card on which an agent asks for a secret. It has no field for a reason, which would go to the model.
import { change, sessionPath } from "./api.js";
import { openDetail } from "./detail.js";
import { field, onEnter, onPress, part, setText } from "./dom.js";
import { who } from "./words.js";

/** @import { Session } from "./api.js" */
/** @import { View } from "./dom.js" */

/** @type {View<Session>} */
export const secretView = {
  template: "secret",
  key: ({ id, person }) => `${id} ${person?.secret?.name}`,
  mount(node, session) {
    const { name, field: label, site, app, any_field } = session.person?.secret ?? { name: "" };
    const [path, input, place] = [sessionPath(session), field(node, ".value"), site ?? `the program ${app}`];
    setText(part(node, ".who"), who(session));
    part(node, ".who").addEventListener("click", () => openDetail(session.id));
    setText(part(node, "h3"), `A secret for ${place}`);
    node.ariaLabel = `${who(session)} asks for a secret`;
    input.placeholder = input.ariaLabel = `${label || "Secret"} for ${place}`;
    const reach = any_field ? "Its field shows its text, so give a code and never a password." : "It can go only into a password field.";
    setText(part(node, ".reach"), `The model will not see it, and no other ${site ? "site" : "program"} can get it. ${reach}`, any_field ? "warn" : "");
    onPress(part(node, "[value=give]"), () => (input.value ? change("POST", `${path}/secret`, { name, value: input.value }) : input.focus()));
    onEnter(input, part(node, "[value=give]"));
    onPress(part(node, "[value=decline]"), () => change("POST", `${path}/decline`));
    return ({ person }) => setText(part(node, "blockquote"), person?.reason ?? "");
  },
};
