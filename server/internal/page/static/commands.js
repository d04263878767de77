// What a person can do to a session, from wherever its buttons are.
import { attempt, notify, request, sessionPath } from "./api.js";
import { ask } from "./dialogs.js";
import { hasControl } from "./screen.js";
import { who } from "./words.js";

/** @import { Session } from "./api.js" */

/** @param {Session} session */
export async function resume(session) {
  const cutsOff = session.controlled && !hasControl(session.id);
  const agreed = !cutsOff || (await ask({
    title: "Another person has taken over",
    text: "Handing back cuts them off at once, and the agent will see whatever they have left on the screen.",
    yes: "End their control",
  }));
  if (agreed) await attempt(() => request(`${sessionPath(session)}/resume`, { method: "POST" }));
}

/** @param {Session} session */
export function pause(session) {
  return attempt(async () => {
    const { headers } = await request(`${sessionPath(session)}/pause`, { method: "POST" });
    if (headers.has("X-Deskhand-May-Still-Land")) notify("The session is paused, but an input that was never answered may still land.");
  });
}

/** @param {Session} session */
export const togglePause = (session) => (session.paused ? resume(session) : pause(session));

/** @param {Session} session */
export async function stop(session) {
  const bar = session.owner ? { kind: "owner", name: session.owner } : { kind: "token", name: "shared" };
  const answer = await ask({
    title: "Stop this session for good?",
    text: `This ends the session of ${who(session)}${session.desktop ? ", and its desktop with all that is open there" : ""}. Its client can start a new one, unless you bar it.`,
    option: session.owner ? `Also bar the owner ${session.owner}` : "Also bar every client of the shared token",
    yes: "Stop it",
  });
  if (!answer) return;
  await attempt(async () => {
    try {
      // The bar comes first, or the client could start anew between the two.
      if (answer.ticked) await request("v1/bars", { method: "POST", body: bar });
    } finally {
      await request(`${sessionPath(session)}/stop`, { method: "POST" });
    }
  });
}
