// The batch that a session is running, which joins its timeline only when it ends.
import { story } from "./words.js";

/** @import { Batch } from "./api.js" */
/** @import { Line } from "./words.js" */

/**
 * Returns a line for each step that is done, and one for the step that it is at.
 * @param {Batch} batch @returns {Line[]}
 */
export function batchStory({ actions, done = [] }) {
  const next = actions[done.length]?.replaceAll("_", " ");
  const text = next ? `Running step ${done.length + 1} of ${actions.length}: ${next}` : "Ending the batch";
  return [...story({ kind: "action", time: "", number: 0, steps: done }), { text, tone: "warn" }];
}
