// Keeps countdowns and ages running between the server's answers.
import { setText } from "./dom.js";

/** @param {number} now by the server's clock, since the browser's may be wrong */
export function showTimes(now) {
  for (const node of document.querySelectorAll(/** @type {"span"} */ ("[data-expires]"))) {
    const seconds = Math.max(0, Math.round((Date.parse(node.dataset.expires ?? "") - now) / 1000));
    setText(node, `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} left`);
  }
  for (const node of document.querySelectorAll(/** @type {"span"} */ ("[data-since]"))) {
    const seconds = Math.max(0, Math.round((now - Date.parse(node.dataset.since ?? "")) / 1000));
    const age = seconds < 60 ? `${seconds} s` : seconds < 3600 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
    setText(node, Number.isNaN(seconds) ? "" : `${age} ago`);
  }
}
