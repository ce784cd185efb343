// Users' text reaches the page only through textContent.
(() => {
  /** @typedef {{id: string, kind: string, role: string, detail?: string, opens?: string}} Node */
  /** @typedef {{from: string, to: string, link?: string, marks: string[], rejects?: boolean}} Edge */
  /** @typedef {{name: string, nodes: Node[], edges: Edge[] | null}} Graph */
  /** @typedef {{job: string, link: string, column: string, stage: string, type: string, expression?: string, up?: number[], down?: number[]}} Column */
  /** @typedef {{x: number, y: number, width: number, height: number, lines: string[]}} Box */
  /** @type {{graphs: Graph[], columns: Column[] | null}} */
  const data = JSON.parse(document.getElementById("data").textContent);
  const columns = data.columns ?? [];
  columns.forEach((column, at) => column.up?.forEach((from) => (columns[from].down ??= []).push(at)));
  const [chooser, canvas, panel] = ["graphs", "canvas", "panel"].map((id) => document.getElementById(id));
  const characterWidth = 7.3, lineHeight = 15, longestLine = 34, leastLegible = 0.7;
  /** @type {Map<Node | Edge, Element>} */
  const drawn = new Map();
  /** @type {Graph} */
  let shown;
  let size = { width: 0, height: 0 }, scale = 1;

  /** @type {(parent: Element, tag: string, attributes?: Record<string, string | number>, text?: string) => Element} */
  const add = (parent, tag, attributes = {}, text = "") => {
    const element = document.createElementNS(tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI, tag);
    Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, String(value)));
    element.textContent = text;
    return parent.appendChild(element);
  };

  /** @type {(texts: (string | undefined)[], padding: number) => {lines: string[], width: number, height: number}} */
  const measure = (texts, padding) => {
    const lines = texts.filter(Boolean).map((line) => (line.length > longestLine ? line.slice(0, longestLine - 1) + "…" : line));
    return { lines, width: Math.max(0, ...lines.map((line) => line.length)) * characterWidth + padding, height: lines.length * lineHeight + padding };
  };

  /** @type {(group: Element, box: Box, title: string) => void} */
  const write = (group, { x, y, width, height, lines }, title) => {
    add(group, "rect", { x: x - width / 2, y: y - height / 2, width, height });
    lines.forEach((line, i) => add(group, "text", { x, y: y + (i - (lines.length - 1) / 2) * lineHeight }, line));
    add(group, "title", {}, title);
  };

  /** @type {(to: number) => void} */
  const zoom = (to) => {
    scale = Math.min(Math.max(to, 0.05), 3);
    canvas.firstElementChild.setAttribute("width", String(size.width * scale));
    canvas.firstElementChild.setAttribute("height", String(size.height * scale));
  };
  const fitting = () => Math.min(1, (canvas.clientWidth - 4) / size.width, (canvas.clientHeight - 4) / size.height);

  /** @type {(name: string) => void} */
  const show = (name) => {
    shown = data.graphs.find((graph) => graph.name === name);
    chooser.value = document.title = name;
    const layout = new dagre.graphlib.Graph({ multigraph: true }).setGraph({ rankdir: "LR", nodesep: 24, ranksep: 36, marginx: 24, marginy: 24 });
    // The layout puts the last at the top.
    shown.nodes.toReversed().forEach((node) => layout.setNode(node.id, measure([node.id, node.kind, node.detail], 18)));
    shown.edges?.forEach((edge, i) => layout.setEdge(edge.from, edge.to, { ...measure(edge.marks, 0), labelpos: "c" }, String(i)));
    dagre.layout(layout);
    size = layout.graph();
    canvas.replaceChildren();
    drawn.clear();
    const svg = add(canvas, "svg", { viewBox: `0 0 ${size.width} ${size.height}` });
    shown.edges?.forEach((edge, i) => drawEdge(svg, edge, layout.edge(edge.from, edge.to, String(i))));
    shown.nodes.forEach((node) => drawNode(svg, node, layout.node(node.id)));
    zoom(Math.max(fitting(), leastLegible));
    panel.replaceChildren();
    add(panel, "h2", {}, name);
    add(panel, "p", {}, name.startsWith("job.") ? "Choose a stage to see its columns, and a column to trace it. Rejects are dashed and red." : "Choose a job to open it.");
  };

  /** @type {(svg: Element, edge: Edge, placed: Box & {points: {x: number, y: number}[]}) => void} */
  const drawEdge = (svg, edge, placed) => {
    const group = add(svg, "g", { class: edge.rejects ? "edge rejects" : "edge" }), points = placed.points;
    const [before, end] = points.slice(-2);
    const curves = points.slice(1, -1).map((p, i) => `Q${p.x},${p.y} ${(p.x + points[i + 2].x) / 2},${(p.y + points[i + 2].y) / 2}`);
    add(group, "path", { d: `M${points[0].x},${points[0].y} ${curves.join(" ")} L${end.x},${end.y}` });
    const angle = (Math.atan2(end.y - before.y, end.x - before.x) * 180) / Math.PI;
    add(group, "polygon", { points: "0,0 -8,-4 -8,4", transform: `translate(${end.x},${end.y}) rotate(${angle})` });
    if (placed.lines.length > 0) write(group, placed, [edge.link ?? "", ...edge.marks].join("\n").trim());
    drawn.set(edge, group);
  };

  /** @type {(svg: Element, node: Node, box: Box) => void} */
  const drawNode = (svg, node, box) => {
    const group = add(svg, "g", { class: `node ${node.role}`, tabindex: 0, role: "button", "data-id": node.id });
    write(group, box, [node.id, node.detail ?? ""].join("\n").trim());
    const choose = () => (node.opens ? show(node.opens) : inspect(node.id));
    group.addEventListener("click", choose);
    group.addEventListener("keydown", (event) => event.key === "Enter" && choose());
    drawn.set(node, group);
  };

  /** Returns the columns that lie beyond one, nearest first. @type {(at: number, way: "up" | "down") => number[]} */
  const beyond = (at, way) => {
    const found = new Set([at]);
    found.forEach((reached) => columns[reached][way]?.forEach((next) => found.add(next)));
    return [...found].slice(1);
  };

  /** @type {(at: number, text: string, aside: string) => Element} */
  const offer = (at, text, aside) => {
    const button = add(panel, "button", { "data-column": columns[at].column });
    add(button, "span", {}, text);
    add(button, "span", { class: "type" }, aside);
    button.addEventListener("click", () => {
      if (shown.name !== `job.${columns[at].job}`) show(`job.${columns[at].job}`);
      inspect(columns[at].stage, at);
    });
    return button;
  };

  /** Lists a stage's columns, and traces one of them. @type {(id: string, traced?: number) => void} */
  const inspect = (id, traced) => {
    const here = (/** @type {Column} */ column) => `job.${column.job}` === shown.name;
    const node = shown.nodes.find((other) => other.id === id), path = [];
    panel.replaceChildren();
    add(panel, "h2", {}, id);
    add(panel, "small", {}, [node.kind, node.detail].filter(Boolean).join(": "));
    for (const [way, title] of traced === undefined ? [] : [["up", "comes from"], ["down", "goes to"]]) {
      const reached = beyond(traced, way);
      path.push(...[traced, ...reached].map((at) => columns[at]).filter(here));
      add(panel, "h3", {}, `${columns[traced].column}${way === "up" && columns[traced].expression ? ` = ${columns[traced].expression}` : ""} ${title}`);
      const notable = reached.filter((at) => columns[at].expression || !/(^|\/)stage\.[^/]*$/.test(columns[at].stage));
      notable.forEach((at) => offer(at, `${here(columns[at]) ? "" : columns[at].job + "."}${columns[at].link}.${columns[at].column}`, columns[at].expression ?? ""));
      if (notable.length === 0) add(panel, "small", {}, "nowhere else");
    }
    let link;
    columns.forEach((column, at) => {
      if (!here(column) || column.stage !== id) return;
      if (column.link !== link) add(panel, "h3", {}, `Columns of ${(link = column.link)}`);
      offer(at, column.column, column.type).classList.toggle("chosen", at === traced);
    });
    const stages = new Set(path.map((column) => column.stage)), links = new Set(path.map((column) => column.link));
    drawn.forEach((element, item) => {
      element.classList.toggle("chosen", item === node);
      element.classList.toggle("traced", "id" in item ? stages.has(item.id) : links.has(item.link) && stages.has(item.to));
    });
    drawn.get(node).scrollIntoView({ block: "nearest", inline: "nearest" });
  };

  data.graphs.forEach((graph) => add(chooser, "option", {}, graph.name));
  chooser.addEventListener("change", () => show(chooser.value));
  document.getElementById("smaller").addEventListener("click", () => zoom(scale / 1.25));
  document.getElementById("larger").addEventListener("click", () => zoom(scale * 1.25));
  document.getElementById("fit").addEventListener("click", () => zoom(fitting()));
  show(data.graphs[0].name);
})();
