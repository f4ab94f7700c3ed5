// Zoom and search in a flame graph.
for (const graph of document.querySelectorAll("svg.flame")) {
  const WIDTH = 1200, CHARACTER = 6.7;
  const detail = graph.querySelector(".detail");
  const frames = [...graph.querySelectorAll("g")].map((node) => {
    const { start, units, depth, name } = node.dataset;
    return { node, name, start: +start, end: +start + +units, depth: +depth };
  });

  const zoom = (focus) => {
    const scale = WIDTH / (focus.end - focus.start);
    for (const { node, name, start, end, depth } of frames) {
      const left = Math.max(start, focus.start), width = (Math.min(end, focus.end) - left) * scale;
      node.style.display = width > 0 ? "" : "none";
      if (width <= 0) continue;
      const [, box, label] = node.children, x = (left - focus.start) * scale;
      const room = Math.floor((width - 6) / CHARACTER);
      node.classList.toggle("above", depth < focus.depth);
      box.setAttribute("x", x);
      box.setAttribute("width", width);
      label.setAttribute("x", x + 3);
      const cut = name.includes("::") ? "…" + name.slice(1 - room) : name.slice(0, room - 1) + "…";
      label.textContent = name.length <= room ? name : room < 4 ? "" : cut;
    }
  };

  const search = (text) => {
    // Frames come callers first and from the left, so a match inside another is not counted again.
    let units = 0, countedTo = 0;
    for (const { node, name, start, end } of frames) {
      const matches = text !== "" && name.toLowerCase().includes(text.toLowerCase());
      node.classList.toggle("match", matches);
      if (matches && start >= countedTo) [units, countedTo] = [units + end - start, end];
    }
    const share = ((100 * units) / frames[0].end).toFixed(2);
    detail.textContent = text && `${text}: ${units.toLocaleString("en")} units (${share}%)`;
  };

  for (const frame of frames) {
    frame.node.addEventListener("click", () => zoom(frame));
    frame.node.addEventListener("mouseenter", () => (detail.textContent = frame.node.firstChild.textContent));
  }
  graph.querySelector(".search").addEventListener("click", () => search(prompt("Part of a name") ?? ""));
}
