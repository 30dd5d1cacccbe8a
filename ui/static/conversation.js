// Runs once on the conversation's element. Gradio supplies `element`, `trigger` and `watch`.
element.addEventListener("click", (event) => {
  const choice = event.target.closest("button[data-say]");
  if (choice) trigger("submit", { message: choice.dataset.say });
});

// Follow a new question and its answer, but stay put when the slider only re-gates.
let shown = "";
watch("value", () => {
  const last = element.querySelector(".turn:last-child");
  const stage = last ? last.dataset.stage : "";
  if (last && stage !== shown) last.scrollIntoView({ block: "start", behavior: "smooth" });
  shown = stage;
});
