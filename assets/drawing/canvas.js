// The picture, and what the pointer does to it. A stroke changes the drawing as it goes, and is one edit.
import { svg } from "./dom.js";

const [WIDTH, HEIGHT] = [900, 660];

function distanceToEdge({ x, y }, a, b) {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const along = Math.min(Math.max(((x - a.x) * dx + (y - a.y) * dy) / (dx * dx + dy * dy || 1), 0), 1);
  return Math.hypot(x - a.x - along * dx, y - a.y - along * dy);
}

export class Canvas {
  constructor(editor) {
    this.editor = editor;
    this.element = svg("svg", {
      role: "img",
      "aria-label": "Canvas. The tables beside it make the same edits from the keyboard.",
      onpointerdown: (event) => this.press(event),
      onpointermove: (event) => this.move(event),
      onpointerup: () => this.release(),
      onpointercancel: () => ((this.stroke = null), this.render()),
      oncontextmenu: (event) => event.preventDefault(),
    });
  }

  get radius() {
    return Math.min(Math.max(125 / Math.sqrt(this.editor.doc.nodes.length + 1), 9), 21);
  }

  point({ clientX, clientY }) {
    const box = this.element.getBoundingClientRect();
    const inside = (value, low, high) => Math.min(Math.max(value, low + 8), high - 8);
    const screen = new DOMPoint(inside(clientX, box.left, box.right), inside(clientY, box.top, box.bottom));
    const { x, y } = screen.matrixTransform(this.element.getScreenCTM().inverse());
    return { x: Math.round(x), y: Math.round(y) };
  }

  nodeAt(point, except = -1) {
    const distances = this.editor.doc.nodes.map((node, i) => (i === except ? Infinity : Math.hypot(node.x - point.x, node.y - point.y)));
    const least = Math.min(...distances);
    return least <= this.radius + 5 ? distances.indexOf(least) : -1;
  }

  edgeAt(point) {
    const { nodes, edges } = this.editor.doc;
    const distances = edges.map((edge) => distanceToEdge(point, nodes[edge.source], nodes[edge.target]));
    const least = Math.min(...distances);
    return least <= 7 ? distances.indexOf(least) : -1;
  }

  press(event) {
    this.element.setPointerCapture(event.pointerId);
    const from = this.point(event);
    const tool = event.button === 2 ? { kind: "erase" } : this.editor.tool;
    this.stroke = { tool, from, to: from, node: this.nodeAt(from), over: -1, nodes: new Set(), edges: new Set() };
    this.move(event);
  }

  move(event) {
    const { stroke } = this;
    const point = this.point(event);
    if (!stroke) return void (this.element.style.cursor = this.nodeAt(point) < 0 ? "crosshair" : this.editor.tool.kind === "draw" ? "grab" : "pointer");
    stroke.to = point;
    stroke.dragged ||= Math.hypot(point.x - stroke.from.x, point.y - stroke.from.y) > 6;
    stroke.over = this.nodeAt(point, stroke.tool.kind === "draw" ? stroke.node : -1);
    if (stroke.tool.kind !== "draw") {
      const edge = stroke.over < 0 && ["erase", "relation"].includes(stroke.tool.kind) ? this.edgeAt(point) : -1;
      if (stroke.over >= 0 && stroke.tool.kind !== "relation") stroke.nodes.add(stroke.over);
      if (edge >= 0) stroke.edges.add(edge);
    }
    this.render();
  }

  release() {
    const { stroke, editor } = this;
    if (!stroke) return;
    this.stroke = null;
    const { tool, node, over, to, dragged } = stroke;
    editor.edit((doc) => {
      const touched = [...stroke.nodes].map((index) => doc.nodes[index]).filter(Boolean);
      if (tool.kind === "paint") for (const each of touched) editor.setLabel(each, tool.name);
      if (tool.kind === "train") for (const each of touched) if (each.label) each.role = each.role === "train" ? "test" : "train";
      if (tool.kind === "relation") for (const index of stroke.edges) editor.setRelation(doc.edges[index], tool.name);
      if (tool.kind === "erase") {
        doc.edges = doc.edges.filter((_, index) => !stroke.edges.has(index));
        for (const each of touched) editor.removeNode(doc.nodes.indexOf(each));
      }
      if (tool.kind !== "draw") return;
      if (node < 0) return over < 0 && editor.addNode(to.x, to.y);
      if (!dragged) return editor.tables.reveal(node);
      if (over >= 0) editor.link(node, over);
      else Object.assign(doc.nodes[node], to);
    });
  }

  render() {
    const { editor, stroke, radius } = this;
    const { doc } = editor;
    const dragging = stroke?.tool.kind === "draw" && stroke.node >= 0 && stroke.dragged;
    const places = doc.nodes.map((node, i) => (dragging && i === stroke.node && stroke.over < 0 ? stroke.to : node));
    const [xs, ys] = ["x", "y"].map((axis) => doc.nodes.map((node) => node[axis]));
    const [left, top] = [xs, ys].map((values) => Math.min(0, Math.min(...values) - 25));
    const [right, bottom] = [Math.max(WIDTH, Math.max(...xs) + 25), Math.max(HEIGHT, Math.max(...ys) + 25)];
    this.element.setAttribute("viewBox", `${left} ${top} ${right - left} ${bottom - top}`);

    const heaviest = Math.max(1, ...doc.edges.map((edge) => edge.weight));
    const thin = Math.min(1, Math.max(0.3, Math.sqrt(100 / (doc.edges.length + 1))));
    const edges = doc.edges.map((edge, i) => {
      const touched = stroke?.edges.has(i);
      const colour = editor.colour(doc.relations, touched ? stroke.tool.name : edge.relation);
      const style = `stroke-width:${thin * (heaviest > 1 ? 1 + 4 * Math.sqrt(edge.weight / heaviest) : 2)};${colour ? `color:${colour}` : ""}`;
      return this.edge(places[edge.source], places[edge.target], { class: touched && stroke.tool.kind === "erase" ? "edge going" : "edge", style });
    });
    if (dragging) edges.push(this.edge(doc.nodes[stroke.node], doc.nodes[stroke.over] ?? stroke.to, { class: stroke.over < 0 ? "edge trail" : "edge linking" }));
    const blank = svg("text", { class: "blank", x: WIDTH / 2, y: HEIGHT / 2 }, "Click anywhere to add a node");
    this.element.replaceChildren(...edges, ...doc.nodes.map((node, i) => this.node(node, i, places[i], radius)), doc.nodes.length ? "" : blank);
  }

  edge(a, b, attributes) {
    const length = Math.hypot(b.x - a.x, b.y - a.y);
    if (!length) return svg("circle", { cx: a.x, cy: a.y - this.radius, r: 0.7 * this.radius, ...attributes });
    const [ux, uy] = [(b.x - a.x) / length, (b.y - a.y) / length];
    const [x, y] = [b.x - ux * (this.radius + 4), b.y - uy * (this.radius + 4)];
    const barb = (side) => `M${x} ${y}l${-11 * ux + 5 * side * uy} ${-11 * uy - 5 * side * ux}`;
    const d = `M${a.x} ${a.y}L${b.x} ${b.y}${this.editor.doc.directed ? barb(1) + barb(-1) : ""}`;
    return svg("path", { d, ...attributes });
  }

  node(node, index, { x, y }, r) {
    const { editor, stroke } = this;
    const touched = stroke?.nodes.has(index);
    const label = touched && stroke.tool.kind === "paint" ? stroke.tool.name : node.label;
    const colour = editor.colour(editor.doc.classes, label);
    const square = node.role === "train" && label;
    const box = (half) => ({ x: -half, y: -half, width: 2 * half, height: 2 * half, rx: square ? half / 3.5 : half });
    const [said, saidColour, sureness] = Object.hasOwn(editor.answers, node.id) ? editor.answers[node.id] : [];
    const name = editor.state.names[node.row] ?? node.id;
    const short = name.length <= (r > 14 ? 3 : 2);
    const facts = [name, label && `label: ${label}`, said && `predicted: ${said}`].filter(Boolean).join("\n");
    return svg("g", { class: `node${touched && stroke.tool.kind === "erase" ? " going" : ""}`, transform: `translate(${x} ${y})` },
      svg("title", {}, facts),
      said ? svg("rect", { ...box(1.38 * r), class: "halo", fill: saidColour, opacity: 0.12 + 0.5 * sureness }) : "",
      svg("rect", { ...box(square ? 0.95 * r : r), class: colour ? "" : "unlabelled", fill: colour }),
      short || editor.doc.nodes.length <= 80
        ? svg("text", short ? { "font-size": 0.85 * r + 2, class: colour ? "inside" : "" } : { y: 1.4 * r + 8, "font-size": 15, class: "below" }, name.slice(0, 16))
        : "");
  }
}
