// What a visitor has opened stays open when the server redraws it.
const opened = new Set();
const keyOf = (details) => {
  const scope = details.closest(".turn") || element;
  return `${scope.dataset.stage}/${[...scope.querySelectorAll("details")].indexOf(details)}`;
};
element.addEventListener("click", (event) => {
  const details = event.target.closest("summary")?.parentElement;
  if (details) details.open ? opened.delete(keyOf(details)) : opened.add(keyOf(details));
});
watch("value", () => {
  for (const details of element.querySelectorAll("details")) details.open = opened.has(keyOf(details));
});
