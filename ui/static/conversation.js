// Runs once on the conversation's element. Gradio supplies `element`, `trigger` and `watch`.
element.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  if ("say" in button.dataset) trigger("submit", { message: button.dataset.say });
  if ("refine" in button.dataset) trigger("apply", { token: button.dataset.refine });
  if ("stop" in button.dataset) trigger("stop");
});

// Follow a new question and its answer, but stay put when the slider only re-gates.
let shown = "";
watch("value", () => {
  const last = element.querySelector(".turn:last-child");
  const stage = last ? last.dataset.stage : "";
  if (last && stage !== shown) last.scrollIntoView({ block: "start", behavior: "smooth" });
  shown = stage;
});
