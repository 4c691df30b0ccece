// Keeps the page fresh while it is in view. An element with a data-source holds one named part
// of the JSON at that address.
"use strict";

const PAUSE_MS = 1000;
const FIRST_PAUSE_MS = 100; // While the first charts are awaited.
const QUICK_POLLS = 30;
const TIMEOUT_MS = 15000;

// Nodes are matched by what they stand for, and not by their place: a row by its stream's link.
function keyed(parent) {
  const seen = new Map();
  return [...parent.childNodes].map((node) => {
    const link = node.localName === "tr" ? (node.querySelector("td a") ?? node) : node;
    const { key, part, source } = node.dataset ?? {};
    const kind = [node.nodeName, key, part, source, link.getAttribute?.("href")].join();
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    return [`${kind} ${seen.get(kind)}`, node];
  });
}

// Changing only what differs keeps scrolling, selection, typing and zoom as they are.
function patch(old, fresh) {
  const [olds, freshes] = [new Map(keyed(old)), new Map(keyed(fresh))];
  for (const [key, node] of olds) if (!freshes.has(key)) node.remove();
  let next = old.firstChild;
  for (const [key, node] of freshes) {
    const kept = olds.get(key);
    if (kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept) patchNode(kept, node);
  }
}

function patchNode(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (!old.dataset.part) {
    for (const { name, value } of fresh.attributes) {
      if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    }
    if (old.localName === "line-chart") return;
    for (const name of old.getAttributeNames()) {
      if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
    }
    patch(old, fresh);
  }
}

// Gives whether the source had anything yet.
async function refresh(source, slots) {
  const response = await fetch(source, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(response.statusText);
  const version = response.headers.get("ETag");
  const text = await response.text();
  if (version && slots.some((slot) => slot.version !== version)) {
    const [parts, focused] = [JSON.parse(text), document.activeElement];
    for (const slot of slots) {
      slot.version = version;
      patch(slot, element("template", { innerHTML: parts[slot.dataset.part] ?? "" }).content);
    }
    document.title = parts.title ?? document.title;
    if (focused !== document.activeElement) focused.focus({ preventScroll: true }); // It was moved.
  }
  return Boolean(version);
}

async function poll(heard, count) {
  const silence = document.getElementById("silence");
  let complete = true;
  try {
    const slots = document.hidden ? [] : [...document.querySelectorAll("[data-source]")];
    // In turn, so that the reruns do not take a core from the first charts.
    const sources = Map.groupBy(slots, (slot) => slot.dataset.source);
    const slowLast = (a, b) => a.includes("/reruns?") - b.includes("/reruns?");
    for (const source of [...sources.keys()].sort(slowLast)) {
      complete &&= await refresh(source, sources.get(source));
      [heard, silence.textContent] = [Date.now(), ""];
    }
  } catch {
    const text = `The daemon is not answering. This is what it said at ${formatTime(heard)} UTC.`;
    if (silence.textContent !== text) silence.textContent = text;
  }
  setTimeout(poll, complete || count > QUICK_POLLS ? PAUSE_MS : FIRST_PAUSE_MS, heard, count + 1);
}

// After Back, a browser brings back what was typed, beside the rows of the address it returns to.
addEventListener("pageshow", () => document.querySelector("form")?.reset());
poll(Date.now(), 0);
