// Runs once on the conversation's element, which Gradio supplies as `element`. ui/web/sessions.py is the other end.
// ui/web/chat.py defines MESSAGES and LARGEST_TABLE before this script.
// The tab's storage holds only what the visitor typed, and goes when the tab is closed.
const KEY = "surefinch", RETRY_MS = 1000, IDLE_MS = 15000;
const find = (selector) => document.querySelector(selector);
const newId = () => [...crypto.getRandomValues(new Uint8Array(16))].map((n) => n.toString(16).padStart(2, "0")).join("");
const log = element.querySelector("[role=log]"), picker = element.querySelector("input[type=file]");

let state = { visitor: newId(), turns: [] };
try {
  state = JSON.parse(sessionStorage.getItem(KEY)) || state;
} catch {}
const remember = () => {
  try {
    sessionStorage.setItem(KEY, JSON.stringify(state));
  } catch {} // With storage switched off, the conversation still lasts until a reload.
};
let shown = {}, request, timer, remarked = "";

function tell(text) {
  const line = find("#remark");
  if (line) line.textContent = text;
}

// Each call abandons the one before it, so a late reply can never overwrite a newer one.
async function catchUp(more = {}) {
  request?.abort();
  clearTimeout(timer);
  remember();
  const own = (request = new AbortController());
  try {
    const reply = await fetch(`api/chat/${state.visitor}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...state, turns: state.turns.slice(-100), shown, ...more }),
      signal: own.signal,
    });
    if (!reply.ok) throw new Error(reply.statusText);
    const news = await reply.json();
    if (own !== request) return;
    draw(news);
    timer = setTimeout(catchUp, news.working ? 0 : IDLE_MS, { seen: news.version });
  } catch {
    if (own !== request) return;
    tell(MESSAGES.disconnected);
    timer = setTimeout(catchUp, RETRY_MS, { ...more, seen: null });
  }
}

function draw(news) {
  if (state.typed != null) remarked = news.remark;
  state = { visitor: state.visitor, turns: news.turns, cut: news.cut, threshold: news.threshold };
  remember();
  tell(remarked);
  showThreshold();
  const kept = new Set(news.turns.map((turn) => turn.id));
  for (const section of [...log.children]) {
    if (!kept.has(section.dataset.piece)) delete shown[section.dataset.piece], section.remove();
  }
  let follow;
  news.turns.forEach((turn, at) => {
    const section = sectionOf(turn), stage = `${turn.id}-${!turn.answered}`;
    if (log.children[at] !== section) log.insertBefore(section, log.children[at]);
    // Follow the latest question and its answer, but stay put when the slider only re-gates.
    follow = section.dataset.stage !== stage && section;
    section.dataset.stage = stage;
  });
  for (const [name, [checksum, html]] of Object.entries(news.pieces)) {
    const piece = find(`[data-piece="${name}"]`);
    if (piece) (shown[name] = checksum), redraw(piece, html);
  }
  element.querySelector(".welcome").hidden = kept.size > 0;
  if (follow) follow.scrollIntoView({ block: "start", behavior: "smooth" });
}

function sectionOf(turn) {
  let section = log.querySelector(`[data-piece="${turn.id}"]`);
  if (!section) {
    section = log.appendChild(Object.assign(document.createElement("section"), { className: "turn" }));
    section.dataset.piece = turn.id;
    section.appendChild(Object.assign(document.createElement("p"), { className: "asked", textContent: turn.message }));
  }
  return section;
}

// What the visitor has opened stays open, and the keyboard stays where it was.
function redraw(piece, html) {
  const all = (selector) => [...piece.querySelectorAll(selector)];
  const opened = all("details").map((details) => details.open);
  const focused = all("a, button, summary").indexOf(document.activeElement);
  piece.innerHTML = html;
  all("details").forEach((details, at) => (details.open = opened[at] ?? false));
  if (focused >= 0) (all("a, button, summary")[focused] ?? find("#message input")).focus({ preventScroll: true });
}

let echoing = false;
function fill(input, value) {
  echoing = true;
  input.value = value;
  input.dispatchEvent(new Event("input", { bubbles: true })); // Gradio keeps a copy of its own.
  echoing = false;
}

// The box is left alone while it is being typed in.
function showThreshold(even) {
  const box = find("#threshold input[type=number]");
  if (!box) return requestAnimationFrame(() => showThreshold(even));
  if (state.threshold == null || state.typed != null || (document.activeElement === box && !even)) return;
  const percent = String(+(state.threshold * 100).toFixed(4));
  if (box.value !== percent) fill(box, percent);
}

function say(...messages) {
  for (const message of messages) {
    state.turns.push({ id: newId(), message });
    sectionOf(state.turns.at(-1));
  }
  element.querySelector(".welcome").hidden = true;
  find("#views [role=tab]")?.click();
  catchUp();
}

function send() {
  const box = find("#message input"), message = box.value;
  fill(box, "");
  box.focus();
  say(message);
}

const about = (file, message) => message.replace("{name}", () => file.name);

async function upload(file) {
  if (file.size > LARGEST_TABLE) return tell((remarked = about(file, MESSAGES.tooLarge)));
  find("#views [role=tab]")?.click();
  await catchUp(); // After a restart, the table goes after the turns that came before it.
  const query = new URLSearchParams({ turn: newId(), name: file.name });
  const headers = { "Content-Type": "application/octet-stream" };
  const reply = await fetch(`api/chat/${state.visitor}/table?${query}`, { method: "POST", headers, body: file }).catch(() => null);
  remarked = reply?.ok ? "" : about(file, MESSAGES.notSent);
  catchUp();
}

function startAnew() {
  fetch(`api/chat/${state.visitor}`, { method: "DELETE" }).catch(() => {});
  state = { visitor: newId(), turns: [], threshold: state.threshold };
  log.replaceChildren();
  find("#message input").focus();
  catchUp();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.id === "ask") send();
  if (button?.id === "table") picker.click();
  if (!button || !element.contains(button)) return;
  if ("say" in button.dataset) {
    if (event.detail === 0) find("#message input").focus(); // It was the keyboard. A tap would bring up a phone's.
    say(button.dataset.say);
  }
  if ("refine" in button.dataset) catchUp({ refine: button.dataset.refine });
  if ("stop" in button.dataset) catchUp({ stop: true });
  if ("anew" in button.dataset) startAnew();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  if (event.target.matches("#message input")) send();
  if (event.target.matches("#threshold input")) showThreshold(true);
}, true);
document.addEventListener("input", (event) => {
  if (echoing || !event.target.matches("#threshold input")) return;
  state.typed = event.target.value;
  catchUp();
}, true);
document.addEventListener("focusout", () => setTimeout(showThreshold));
picker.addEventListener("change", () => upload(picker.files[0]).finally(() => (picker.value = "")));
addEventListener("online", () => catchUp());
addEventListener("pageshow", (event) => event.persisted && catchUp());

// A shared link is used once, so that a reload does not ask again.
const link = new URLSearchParams(location.search), asked = link.getAll("q").filter(Boolean);
if (link.has("threshold")) state.typed = link.get("threshold");
["q", "threshold"].forEach((name) => link.delete(name));
history.replaceState(null, "", `${location.pathname}${link.size ? `?${link}` : ""}`);
element.querySelector(".welcome").hidden = state.turns.length > 0;
asked.length ? say(...asked) : catchUp();
