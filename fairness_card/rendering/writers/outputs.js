// Shows the outputs or pairs that pass the filters, a screenful at a time. It only copies elements.
"use strict";
const byId = (id) => document.getElementById(id);
const outputs = [...byId("outputs").content.children];
const pairs = [...byId("pairs").content.children];
const filters = [...document.querySelectorAll(".filter")];
const dialog = document.querySelector("dialog");
const AT_ONCE = 40;
const OPEN_PAIRS = 2;
const texts = new Map();
let matching = [];

const isPaired = () => byId("view")?.value === "pairs";
const folded = (text) => text.normalize("NFKC").toLowerCase().replace(/[‘’]/g, "'").replace(/\s+/g, " ");

function textOf(output) {
  if (!texts.has(output)) {
    const parts = [...output.querySelectorAll(".prompt, .answer, .reason")];
    texts.set(output, folded(parts.map((part) => part.textContent).join("\n")));
  }
  return texts.get(output);
}

function reveal(within) {
  for (const fold of within.querySelectorAll("details:not(.pair)")) fold.open = byId("reveal").checked;
  return within;
}

const copyOf = (output) => reveal(document.importNode(output, true));

function pairView(pair, isOpen) {
  const copy = document.importNode(pair, true);
  const fill = () => {
    for (const side of copy.querySelectorAll("[data-outputs]")) {
      const places = side.dataset.outputs.split(" ").filter(Boolean);
      side.append(...places.map((place) => copyOf(outputs[place])));
      delete side.dataset.outputs;
    }
  };
  copy.addEventListener("toggle", fill);
  copy.open = isOpen;
  return copy;
}

function outputView(output) {
  const copy = copyOf(output);
  if (output.dataset.pair) {
    const button = Object.assign(document.createElement("button"), { textContent: "Side by side" });
    button.addEventListener("click", () => {
      dialog.lastElementChild.replaceChildren(pairView(pairs[output.dataset.pair], true));
      dialog.showModal();
    });
    copy.prepend(button);
  }
  return copy;
}

function showMore() {
  const shown = byId("shown");
  const done = shown.childElementCount;
  const next = matching.slice(done, done + AT_ONCE);
  shown.append(...next.map((each, i) => (isPaired() ? pairView(each, done + i < OPEN_PAIRS) : outputView(each))));
  byId("more").hidden = shown.childElementCount === matching.length;
}

function update() {
  const wanted = filters.filter((filter) => filter.value).map((filter) => ` ${filter.value} `);
  const words = folded(byId("search").value.trim());
  matching = outputs.filter(
    (output) =>
      wanted.every((number) => ` ${output.dataset.has} `.includes(number)) &&
      (!words || textOf(output).includes(words)),
  );
  if (isPaired()) {
    const kept = new Set(matching.map((output) => output.dataset.pair));
    matching = pairs.filter((_, index) => kept.has(String(index)));
  }
  const [all, noun] = isPaired() ? [pairs, "prompts"] : [outputs, "outputs"];
  const [some, every] = [matching, all].map((list) => list.length.toLocaleString("en"));
  byId("status").textContent = `${some} of ${every} ${noun}`;
  byId("shown").replaceChildren();
  showMore();
}

document.querySelector(".controls").addEventListener("input", (event) => {
  if (event.target.id === "reveal") reveal(document);
  else update();
});
byId("more").addEventListener("click", showMore);
update();
