// Enlarges the live view within its frame, which a phone needs to read a desktop.
import { attempt } from "./api.js";
import { byId, field } from "./dom.js";

const step = 1.5;
/** The view may grow to this many times the desktop's own size. */
const largest = 2;

const viewport = byId("viewport");
/** 1 fits the frame. */
let zoom = 1;
let desktopWidth = 0;
let inControl = false;

/** @param {{ width: number, height: number } | undefined} desktop @param {boolean} connected @param {boolean} control */
export function showZoom(desktop, connected, control) {
  if (desktop) viewport.style.setProperty("--shape", String(desktop.width / desktop.height));
  else zoom = 1;
  desktopWidth = desktop?.width ?? 0;
  inControl = control;
  byId("zoom").hidden = !connected;
  byId("full-screen").hidden = !document.fullscreenEnabled;
  draw();
}

function draw() {
  viewport.style.setProperty("--zoom", String(zoom));
  field(document, "#zoom-out").disabled = zoom === 1;
  field(document, "#zoom-in").disabled = viewport.offsetWidth * zoom >= largest * desktopWidth;
  // A finger on the desktop is the mouse, so it takes a mode to move the view instead.
  byId("pan").hidden = zoom === 1 || !inControl;
  if (byId("pan").hidden) byId("pan").ariaPressed = "false";
  viewport.classList.toggle("zoomed", zoom > 1);
  viewport.classList.toggle("panning", zoom > 1 && (!inControl || byId("pan").ariaPressed === "true"));
}

/** @param {number} factor */
function zoomBy(factor) {
  const centre = [(viewport.scrollLeft + viewport.clientWidth / 2) / viewport.scrollWidth, (viewport.scrollTop + viewport.clientHeight / 2) / viewport.scrollHeight];
  zoom = zoom * factor < 1.01 ? 1 : zoom * factor;
  draw();
  viewport.scrollTo(centre[0] * viewport.scrollWidth - viewport.clientWidth / 2, centre[1] * viewport.scrollHeight - viewport.clientHeight / 2);
}

byId("zoom-in").addEventListener("click", () => zoomBy(step));
byId("zoom-out").addEventListener("click", () => zoomBy(1 / step));
byId("pan").addEventListener("click", () => {
  byId("pan").ariaPressed = String(byId("pan").ariaPressed !== "true");
  draw();
});
byId("full-screen").addEventListener("click", () => attempt(() => byId("live").requestFullscreen()));
// These buttons leave the keyboard with the desktop.
byId("zoom").addEventListener("mousedown", (event) => event.preventDefault());
