// One connection to a desktop's screen, drawn by the noVNC that is installed beside the server.
import { json, request, sessionPath } from "./api.js";

/**
 * The part of noVNC's client that is used here.
 * @typedef {EventTarget & { viewOnly: boolean, scaleViewport: boolean, showDotCursor: boolean, background: string,
 *   focus(options?: FocusOptions): void, disconnect(): void, sendKey: (keysym: number, code: string | null, down?: boolean) => void }} RFB
 */

const keysyms = { Control: 0xffe3, Enter: 0xff0d, Tab: 0xff09, Backspace: 0xff08, v: 0x76 };
/** The modifiers of the shortcuts that paste: Shift, Alt, which noVNC sends for Command, and Super. */
const pasteModifiers = [0xffe1, 0xffe2, 0xffe9, 0xffeb];

async function loadClient() {
  const module = "./novnc/core/rfb.js";
  try {
    return (await import(module)).default;
  } catch {
    throw new Error("the live view needs noVNC on the server's machine; on Debian or Ubuntu, run: sudo apt-get install novnc x11vnc, then reload this page");
  }
}

export class Live {
  /**
   * Resolves once the screen shows. With control, the session is paused by then.
   * @param {HTMLElement} holder @param {string} id of the session @param {boolean} control
   */
  static async connect(holder, id, control) {
    const Client = await loadClient();
    const view = await json(`${sessionPath({ id })}/views`, { method: "POST", body: { control } });
    const address = new URL(`v1/live?${new URLSearchParams({ ticket: view.ticket })}`, location.href);
    address.protocol = address.protocol.replace("http", "ws");
    const live = new Live(new Client(holder, address.href), view.id, control);
    const shows = new Promise((resolve) => live.rfb.addEventListener("connect", resolve));
    await Promise.race([shows, live.ended]);
    if (!live.open) throw new Error("the connection failed; a proxy must pass WebSockets on");
    return live;
  }

  /** @param {RFB} rfb @param {string} id of the view @param {boolean} control */
  constructor(rfb, id, control) {
    this.rfb = Object.assign(rfb, { viewOnly: !control, scaleViewport: true, showDotCursor: control, background: "none" });
    this.clipboard = `v1/views/${id}/clipboard`;
    this.control = control;
    this.open = true;
    this.ended = new Promise((resolve) => rfb.addEventListener("disconnect", resolve)).then(() => (this.open = false));
  }

  /** Gives the desktop the keyboard, and leaves a zoomed view where it is. */
  focus() {
    this.rfb.focus({ preventScroll: true });
  }

  close() {
    if (this.open) this.rfb.disconnect();
    return this.ended;
  }

  /** @param {string[]} chord names in keysyms */
  press(...chord) {
    const symbols = chord.map((name) => keysyms[/** @type {keyof typeof keysyms} */ (name)]);
    for (const symbol of symbols) this.rfb.sendKey(symbol, null, true);
    for (const symbol of symbols.reverse()) this.rfb.sendKey(symbol, null, false);
  }

  /**
   * Keys that are typed meanwhile wait, or an Enter would overtake the text.
   * @param {string} text is empty to paste what the desktop's clipboard has
   */
  async paste(text) {
    if (Object.hasOwn(this.rfb, "sendKey")) return; // A paste is under way.
    /** @type {Parameters<RFB["sendKey"]>[]} */
    let waiting = [];
    this.rfb.sendKey = (...key) => waiting.push(key);
    try {
      if (text) await request(this.clipboard, { method: "PUT", body: { text } });
      const chord = /** @type {const} */ ([[keysyms.Control, true], [keysyms.v, true], [keysyms.v, false], [keysyms.Control, false]]);
      const keys = [...pasteModifiers.map((symbol) => /** @type {const} */ ([symbol, false])), ...chord];
      waiting.unshift(...keys.map(([symbol, down]) => /** @type {Parameters<RFB["sendKey"]>} */ ([symbol, null, down])));
    } catch (error) {
      waiting = waiting.filter(([, , down]) => down === false); // They were meant to follow the text.
      throw error;
    } finally {
      Reflect.deleteProperty(this.rfb, "sendKey");
      for (const key of waiting) this.rfb.sendKey(...key);
    }
  }

  /** @returns {Promise<string>} */
  async copied() {
    return (await json(this.clipboard)).text;
  }
}
