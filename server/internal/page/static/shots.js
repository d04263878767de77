// Shows screenshots, with the target of an action outlined.
import { Refusal, request } from "./api.js";
import { discardImages, element } from "./dom.js";

/** @import { Aim, Picture } from "./api.js" */

const retryAfter = 2000;

/** @type {WeakMap<Element, { path: string, version: string, inSight: boolean, loaded?: string }>} */
const wanted = new WeakMap();

// Of a hundred sessions' pictures, only those in sight are fetched.
const sight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    Object.assign(wanted.get(target) ?? {}, { inSight: isIntersecting });
    load(/** @type {HTMLImageElement} */ (target));
  }
});

/**
 * An img cannot send the token, so its file is fetched here.
 * @param {HTMLElement} node @param {string} path @param {string} version
 */
export function showImage(node, path, version) {
  const img = /** @type {HTMLImageElement} */ (node);
  const state = wanted.get(img);
  if (!state) {
    sight.observe(img);
    img.addEventListener("discard", () => {
      sight.unobserve(img);
      URL.revokeObjectURL(img.src);
    });
  }
  wanted.set(img, Object.assign(state ?? { inSight: false }, { path, version }));
  load(img);
}

/** @param {HTMLImageElement} img */
async function load(img) {
  const state = wanted.get(img);
  if (!state?.inSight || state.loaded === state.version) return;
  const version = (state.loaded = state.version);
  const blob = await request(state.path).then((response) => response.blob()).catch((error) => error);
  if (state.loaded !== version || !img.isConnected) return;
  const isGone = blob instanceof Refusal && blob.code === "not_found";
  img.parentElement?.setAttribute("data-trouble", blob instanceof Blob ? "" : isGone ? "No longer kept" : "Loading again…");
  if (!(blob instanceof Blob)) {
    if (isGone) return;
    await new Promise((resolve) => setTimeout(resolve, retryAfter));
    if (state.loaded === version) state.loaded = undefined;
    if (img.isConnected) load(img);
    return;
  }
  URL.revokeObjectURL(img.src);
  img.src = URL.createObjectURL(blob);
}

/** @param {Picture} picture */
export const picturePath = ({ version }) => `v1/pictures/${version}`;

/**
 * Returns a picture that has its size before it loads, so that no button moves.
 * @param {string} path @param {Picture} picture @param {Aim | undefined} aim @param {number} tallest
 */
export function shot(path, picture, aim, tallest = Infinity) {
  const { width, height, version } = picture;
  const node = element("span", "", "shot");
  Object.assign(node.style, { width: `${width * Math.min(1, tallest / height)}px`, aspectRatio: `${width} / ${height}` });
  const img = Object.assign(element("img"), { alt: "The screen, with the target outlined" });
  showImage(img, path, version);
  const from = aim?.element?.bounds ?? aim?.coordinate;
  const to = aim?.to_element?.bounds ?? aim?.to_coordinate;
  node.append(img);
  if (from && to) node.append(line(from, to, picture));
  if (from) node.append(outline(from, picture, "target"));
  if (to) node.append(outline(to, picture, "target end"));
  return node;
}

/** @param {HTMLElement} holder @param {HTMLElement[]} shots */
export function replaceShot(holder, ...shots) {
  discardImages(holder);
  holder.replaceChildren(...shots);
}

/** @param {number[]} box a rectangle or a point @param {Picture} picture @param {string} className */
function outline(box, { width, height }, className) {
  const node = element("span", "", className);
  node.classList.toggle("point", box.length === 2);
  box.forEach((pixels, i) => node.style.setProperty(["left", "top", "width", "height"][i], `${(100 * pixels) / (i % 2 ? height : width)}%`));
  return node;
}

/** @param {number[]} from @param {number[]} to @param {Picture} picture */
function line(from, to, { width, height }) {
  /** @param {number[]} box */
  const centre = ([x, y, w = 0, h = 0]) => `${x + w / 2} ${y + h / 2}`;
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  path.setAttribute("d", `M ${centre(from)} L ${centre(to)}`);
  svg.append(path);
  return svg;
}
