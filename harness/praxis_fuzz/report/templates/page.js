// Tabs, filters and the step-by-step replay. This only shows and hides what the page already holds.
function showTab() {
  const sections = [...document.querySelectorAll("[data-tab]")];
  const finding = document.getElementById(location.hash.slice(1));
  const named = sections.find((section) => `#${section.dataset.tab}` === location.hash);
  const shown = named ?? finding?.closest("[data-tab]") ?? sections[0];
  for (const section of sections) section.hidden = section !== shown;
  for (const link of document.querySelectorAll(".tabs a")) {
    link.ariaCurrent = link.hash === `#${shown.dataset.tab}` ? "page" : null;
  }
  if (finding) finding.open = true;
}
addEventListener("hashchange", showTab);
showTab();

for (const scope of document.querySelectorAll("[data-filtered]")) {
  const items = [...scope.querySelectorAll(scope.dataset.filtered)];
  const texts = items.map((item) => item.querySelector("[data-searched]").textContent.toLowerCase());
  const choices = [...scope.querySelectorAll("select")];
  const filter = () => {
    const words = scope.querySelector("input").value.toLowerCase().split(/\s+/);
    items.forEach((item, number) => {
      const chosen = choices.every(({ name, value }) => !value || item.dataset[name] === value);
      item.hidden = !chosen || !words.every((word) => texts[number].includes(word));
    });
    scope.querySelector("output").value = `${items.filter((item) => !item.hidden).length} of ${items.length}`;
  };
  scope.addEventListener("input", filter);
  filter();
}

for (const replay of document.querySelectorAll(".replay")) {
  const buttons = [...replay.querySelectorAll("nav button")], steps = replay.querySelectorAll(".step");
  const show = (chosen) =>
    buttons.forEach((button, number) => {
      steps[number].hidden = number !== chosen;
      button.ariaPressed = number === chosen;
    });
  buttons.forEach((button, number) => {
    button.addEventListener("click", () => show(number));
    button.addEventListener("keydown", ({ key }) => {
      const next = buttons[number + (key === "ArrowRight") - (key === "ArrowLeft")];
      if (!next || next === button) return;
      next.focus();
      next.click();
    });
  });
  show(0);
}
