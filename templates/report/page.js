"use strict";
// The address holds the view: #Pack for one row, #q=pool&state=missing for a search.
const form = document.getElementById("ui-filters");
const fields = [...form.elements].filter((field) => field.name);
const count = document.getElementById("ui-count");
const rows = [...document.querySelectorAll("tbody")].map((element) => {
  const names = [element.id, ...element.dataset.aliases.split(" ")].filter(Boolean).map(spelling);
  const states = [...element.querySelectorAll("[data-state]")].map((cell) => cell.dataset);
  return { element, names, states, text: [...names, element.dataset.ops.toLowerCase()].join(" ") };
});

function spelling(name) {
  return name.toLowerCase().replace(/^k\./, "tf.keras.backend.").replace(/^tensorflow\./, "tf.");
}

function filter() {
  const { q, release, state, ...exact } = Object.fromEntries(fields.map((field) => [field.name, field.value]));
  const words = q.split(/[\s(),]+/).filter(Boolean).map(spelling);
  const wanted = Object.entries(exact).filter(([, value]) => value);
  let shown = 0;
  for (const { element, states, text } of rows) {
    element.hidden = !(
      words.every((word) => text.includes(word)) &&
      wanted.every(([name, value]) => element.dataset[name] === value) &&
      (!(state || release) ||
        states.some((cell) => (!state || cell.state === state) && (!release || cell.label === release)))
    );
    shown += !element.hidden;
  }
  count.textContent = shown ? `${shown} of ${rows.length} shown` : "Nothing matches. Clear the filters to start again.";
}

function remember() {
  const chosen = fields.filter((field) => field.value).map((field) => [field.name, field.value]);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
}

function setOpen(element, open) {
  element.classList.toggle("open", open);
  element.querySelector("button").setAttribute("aria-expanded", open);
}

function named(name) {
  return rows.find((row) => row.element.id === name) ?? rows.find((row) => row.names.includes(spelling(name)));
}

function follow() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  if (location.hash.includes("=")) {
    for (const field of fields) {
      field.value = parameters.get(field.name) ?? "";
      if (field.selectedIndex < 0) field.value = "";
    }
    filter();
    form.scrollIntoView();
    form.elements.q.focus({ preventScroll: true });
    return;
  }
  const element = named([...parameters.keys()][0] ?? "")?.element;
  if (element?.hidden || !location.hash) for (const field of fields) field.value = "";
  filter();
  if (element) {
    setOpen(element, true);
    element.scrollIntoView();
    element.querySelector("a").focus({ preventScroll: true });
  }
}

form.addEventListener("input", () => {
  filter();
  remember();
});
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", (event) => {
  event.preventDefault();
  for (const field of fields) field.value = "";
  filter();
  remember();
});
// Enter goes to the row of that very name, or else to the first that matches.
form.elements.q.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  const row = named(event.target.value.trim()) ?? rows.find((each) => !each.element.hidden);
  if (row) location.hash = encodeURIComponent(row.element.id);
});
document.querySelector("table").addEventListener("click", (event) => {
  const element = event.target.closest("button")?.closest("tbody");
  if (element) setOpen(element, !element.classList.contains("open"));
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target === form.elements.q) return;
  event.preventDefault();
  form.elements.q.select();
  form.elements.q.focus();
});
addEventListener("hashchange", follow);
document.body.classList.add("scripted");
follow();
